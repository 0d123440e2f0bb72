#pragma once

#include <weft/ad/activity.hpp>
#include <weft/lang/control.hpp>
#include <weft/lang/fn.hpp>

// Derivatives. These only mark the graph; the passes in ad/ expand the marks.
namespace weft {
namespace detail {

/// `values` with `op` on each float.
constexpr Ids marked(ir::Builder& b, ir::Op op, Ids values) {
  for (Id& x : values)
    if (ir::is_float(b.type(x))) x = ir::shaped(b, op, b.type(x), b.shape(x), {x});
  return values;
}

/// `values` with the types and shapes of `models`, for which a scalar may stand.
constexpr Ids shaped_like(ir::Builder& b, Ids values, const Ids& models) {
  for (int k = 0; k < values.size(); ++k)
    values[k] = ir::as_row(b, ir::convert_all(b, b.type(models[k]), values[k]), b.shape(models[k]));
  return values;
}

/// The results of a Jvp, a Vjp or a Custom, each like one of `models`.
constexpr Ids parts(ir::Builder& b, Id whole, Ids models) {
  for (int k = 0; k < models.size(); ++k)
    models[k] = ir::shaped(b, ir::Op::Part, b.type(models[k]), b.shape(models[k]), {whole}, k);
  return models;
}

/// A function recorded on parameters of its own. It may capture `xs` too, as a constant.
constexpr Id traced(ir::Builder& b, const Ids& xs, const ir::Callback& f) {
  const Ids seeds = marked(b, ir::Op::Seed, xs);
  ++b.open_derivatives;
  const Ids ys = f(seeds);
  --b.open_derivatives;
  return b.make({ir::Op::Traced, Type::I64, seeds.size()}, seeds + ys);
}

constexpr Ids pulled_back(ir::Builder& b, Id function, const Ids& dys) {
  const Id vjp =
      b.make({ir::Op::Vjp}, Ids{function} + shaped_like(b, dys, ad::results_of(b, function)));
  return parts(b, vjp, ad::seeds_of(b, function));
}

constexpr Ids pushed_forward(ir::Builder& b, Id function, const List<Ids>& directions) {
  Ids args{function};
  Ids models;
  for (const Ids& dxs : directions) {
    args.append(shaped_like(b, dxs, ad::seeds_of(b, function)));
    models.append(ad::results_of(b, function));
  }
  return parts(b, b.make({ir::Op::Jvp, Type::None, directions.size()}, args), models);
}

struct Jvp {
  static constexpr Ids record(const Operands& in) {
    const Id function = traced(in.b, in[1], in.function(0));
    const Ids ys = ad::results_of(in.b, function);
    List<Ids> directions;
    for (int k = 2; k < in.size(); ++k) directions.push(in[k]);
    return ys + pushed_forward(in.b, function, directions);
  }
};

/// Gives a handle on the function, then its results.
struct Trace {
  static constexpr Ids record(const Operands& in) {
    const Id function = traced(
        in.b, in[1], ir::Calls([&](const Ids& x) { return in.function(0)(x + in.rest(2)); }));
    return Ids{function} + ad::results_of(in.b, function);
  }
};

/// Takes what Trace gives, and a cotangent.
template <bool WithValue>
struct Vjp {
  static constexpr Ids record(const Operands& in) {
    const Ids dxs = pulled_back(in.b, in.one(0), in[1]);
    if constexpr (WithValue)
      return ad::results_of(in.b, in.one(0)) + dxs;
    else
      return dxs;
  }
};

/// Pulls back each element of each result alone. A Hessian is symmetric, so forward mode, which is
/// cheaper, gives the same rows.
template <bool Symmetric>
struct Jacobian {
  static constexpr Ids record(const Operands& in) {
    ir::Builder& b = in.b;
    const Ids ys = ad::results_of(b, in.one(0));
    Ids blocks;
    for (int k = 0; k < ys.size(); ++k)
      blocks.append(tabulate_axes(b, b.shape(ys[k]), ir::Calls([&](const Ids& chosen) {
                                    Ids dys(ys.size());
                                    for (Id& dy : dys) dy = b.truth(false);
                                    dys[k] = ir::tabulate(b, b.shape(ys[k]), [&](const Ids& at) {
                                      ir::Term hit(b, b.truth(true));
                                      for (int axis = 0; axis < at.size(); ++axis)
                                        hit = hit & equal(ir::Term(b, at[axis]),
                                                          ir::Term(b, chosen[axis]));
                                      return hit.id;
                                    });
                                    if constexpr (Symmetric)
                                      return pushed_forward(b, in.one(0), {dys});
                                    else
                                      return pulled_back(b, in.one(0), dys);
                                  })));
    return blocks;
  }
};

struct One {
  static constexpr Ids record(const Operands& in) { return {in.b.truth(true)}; }
};

struct StopGradient {
  static constexpr Ids record(const Operands& in) { return marked(in.b, ir::Op::Stop, in[0]); }
};

struct CustomVjp {
  static constexpr Ids record(const Operands& in) {
    ir::Builder& b = in.b;
    const Ids& xs = in[2];
    const Ids ys = in.function(0)(marked(b, ir::Op::Stop, xs));
    const Id pullback = traced(b, ys, ir::Calls([&](const Ids& dys) {
                                 return shaped_like(b, in.function(1)(xs + dys), xs);
                               }));
    return parts(b, b.make({ir::Op::Custom, Type::None, xs.size()}, Ids{pullback} + xs + ys), ys);
  }
};

template <class X>
using Point = Strong<FormOf<X>>;

/// Whether `D` can be a derivative of `X`: in each field it has the same rank, or is a scalar.
template <class X, class D>
inline constexpr bool fits_derivative = leaf_count<X> == leaf_count<D> && fills<X, D, 0>;

template <class F, class X, class... Rest>
constexpr auto trace(Site site, const F& f, X&& x, Rest&&... rest) {
  static_assert(!is_segments<FormOf<X>>,
                "weft: differentiate in the array, and cut its segments inside the function");
  using Y = Strong<Returned<F, Point<X>, Point<Rest>...>>;
  return call_with<Trace, std::tuple<Size, Y>>(site, taking<FormOf<X>, FormOf<Rest>...>(f),
                                               WEFT_FORWARD(x), WEFT_FORWARD(rest)...);
}

template <class Traced>
using ResultOf = std::tuple_element_t<1, FormOf<Traced>>;

template <bool WithValue, class X, class Traced, class D>
constexpr auto pull_back(Site site, Traced&& function, D&& dy) {
  using Y = ResultOf<Traced>;
  static_assert(fits_derivative<Y, FormOf<D>>,
                "weft: the cotangent must have the rank and the fields of the function's result");
  return call<Vjp<WithValue>, std::conditional_t<WithValue, std::tuple<Y, X>, X>>(
      site, WEFT_FORWARD(function), WEFT_FORWARD(dy));
}

template <class Y, class X>
struct JacobianOf {
  static_assert(leaf_count<Y> == 1,
                "weft: jacobian needs a function that gives scalars, arrays or tuples of these");
  using type = Stacked<X, rank_of<Y>>;
};
template <class... Y, class X>
struct JacobianOf<std::tuple<Y...>, X> {
  using type = std::tuple<typename JacobianOf<Y, X>::type...>;
};

enum class Wanted { Gradient, ValueAndGradient, Jacobian, Hessian };

/// A derivative of `F` in its first argument.
template <Wanted wanted, class F>
struct Derivative {
  [[no_unique_address]] F function;

  template <Operand X, Operand... Rest>
  constexpr auto operator()(X&& x, Rest&&... rest) const {
    auto whole = trace({}, function, WEFT_FORWARD(x), WEFT_FORWARD(rest)...);
    using Y = ResultOf<decltype(whole)>;
    if constexpr (wanted >= Wanted::Jacobian) {
      return call<Jacobian<wanted == Wanted::Hessian>, typename JacobianOf<Y, Point<X>>::type>(
          {}, std::move(whole));
    } else {
      static_assert(
          rank_of<Y> == 0 && leaf_count<Y> == 1,
          "weft: grad needs a function that gives one scalar; use weft::jacobian or weft::vjp");
      return pull_back < wanted == Wanted::ValueAndGradient,
             Point < X >> ({}, std::move(whole), tree<One, Value<bool>>());
    }
  }
};

template <Wanted wanted, class F>
constexpr Derivative<wanted, F> derivative(F f) {
  return {f};
}
template <Wanted wanted, class F>
constexpr auto derivative(Fn<F> f) {
  return Fn<Derivative<wanted, F>>(f.site());
}

template <class F, class Pullback>
struct WithPullback {
  [[no_unique_address]] F function;
  [[no_unique_address]] Pullback pullback;

  template <Operand X>
  constexpr auto operator()(X&& x, Site site = Site::here()) const {
    using Y = Strong<Returned<F, Point<X>>>;
    static_assert(
        fits_derivative<Point<X>, Returned<Pullback, Point<X>, Y>>,
        "weft: the pullback must give the rank and the fields of the function's argument");
    return call_with<CustomVjp, Y>(site, taking<FormOf<X>>(function),
                                   taking<FormOf<X>, Y>(pullback), WEFT_FORWARD(x));
  }
};

}  // namespace detail

/// The tuple of f(x) and its derivative along each of the tangents, all computed in one pass.
template <class F, Operand X, Operand... D>
  requires(sizeof...(D) > 0)
constexpr auto jvp(const F& f, X&& x, D&&... tangents) {
  using namespace detail;
  static_assert((fits_derivative<Point<X>, FormOf<D>> && ...),
                "weft: a tangent must have the rank and the fields of the function's argument");
  using Y = Strong<Returned<F, Point<X>>>;
  return call_with<Jvp, std::tuple<Y, std::conditional_t<true, Y, D>...>>(
      {}, taking<FormOf<X>>(f), WEFT_FORWARD(x), WEFT_FORWARD(tangents)...);
}

/// The tuple of f(x) and of `dy` pulled back to x.
template <class F, Operand X, Operand D>
constexpr auto vjp(const F& f, X&& x, D&& dy, Site site = Site::here()) {
  using namespace detail;
  return pull_back<true, Point<X>>(site, trace(site, f, WEFT_FORWARD(x)), WEFT_FORWARD(dy));
}

/// The tuple of f(x) and a function that pulls any `dy` back to x.
template <class F, Operand X>
constexpr auto vjp(const F& f, X&& x, Site site = Site::here()) {
  using namespace detail;
  const auto whole = trace(site, f, WEFT_FORWARD(x));
  return std::tuple(pick(Pick<1>{}, whole), [whole, site](auto&& dy) {
    return pull_back<false, Point<X>>(site, whole, WEFT_FORWARD(dy));
  });
}

/// The gradient of a scalar function in its first argument. Given a fn, these four give a fn.
constexpr auto grad(auto f) { return detail::derivative<detail::Wanted::Gradient>(f); }

/// The same, in a tuple after the function's value.
constexpr auto value_and_grad(auto f) {
  return detail::derivative<detail::Wanted::ValueAndGradient>(f);
}

/// The derivative of each element of the result in each of the argument, the result's axes first.
constexpr auto jacobian(auto f) { return detail::derivative<detail::Wanted::Jacobian>(f); }

constexpr auto hessian(auto f) {
  return detail::derivative<detail::Wanted::Hessian>(weft::grad(f));
}

/// `x`, as a constant to every derivative.
template <Operand X>
constexpr auto stop_gradient(X&& x) {
  return detail::call<detail::StopGradient, detail::Point<X>>({}, WEFT_FORWARD(x));
}

/// The function `f` of one argument, whose derivative is given by `pullback(x, dy)`.
template <class F, class Pullback>
constexpr detail::WithPullback<F, Pullback> custom_vjp(F f, Pullback pullback) {
  return {f, pullback};
}

}  // namespace weft
