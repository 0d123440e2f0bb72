#pragma once

#include <weft/ir/writes.hpp>
#include <weft/lang/lambdas.hpp>

// Operations that make arrays, or put them together.
namespace weft {
namespace detail {

using Size = Value<std::int64_t>;

constexpr Ids tabulate_axes(ir::Builder& b, const Ids& shape, const ir::Callback& f,
                            const Ids& outer = {}) {
  if (outer.size() == shape.size()) return f(outer);
  return ir::tabulate_rows(b, shape[outer.size()], ir::Calls([&](const Ids& i) {
                             return tabulate_axes(b, shape, f, outer + i);
                           }));
}

constexpr Ids valid_shape(const Operands& in, int first, int count) {
  Ids shape;
  for (int k = first; k < first + count; ++k) shape.push(ir::valid_size(in.b, in.index(k)));
  return shape;
}

struct Iota {
  static constexpr Ids record(const Operands& in) {
    return {ir::tabulate(in.b, valid_shape(in, 0, 1), [](const Ids& i) { return i[0]; })};
  }
};

struct Replicate {
  static constexpr Ids record(const Operands& in) {
    const Ids shape = valid_shape(in, 0, 1);
    return in.each(1, [&](Id x) { return ir::replicate(in.b, shape, x); });
  }
};

struct Tabulate {
  static constexpr Ids record(const Operands& in) {
    return tabulate_axes(in.b, valid_shape(in, 1, in.size() - 1), in.function(0));
  }
};

template <class F, class... N>
constexpr auto tabulate_with(Site site, const F& f, const N&... sizes) {
  static_assert(sizeof...(N) > 0 && (IntegerOperand<const N&> && ...),
                "weft: tabulate takes one or more sizes, then a function");
  return call_with<Tabulate,
                   Stacked<Returned<F, std::conditional_t<true, Size, N>...>, sizeof...(N)>>(
      site, taking<std::conditional_t<true, Size, N>...>(f), sizes...);
}

template <class... X>
constexpr auto tabulate(Site site, const X&... operands) {
  const std::tuple<const X&...> all(operands...);
  return [&]<std::size_t... K>(std::index_sequence<K...>) {
    return tabulate_with(site, std::get<sizeof...(K)>(all), std::get<K>(all)...);
  }(std::make_index_sequence<sizeof...(X) - 1>{});
}

template <class... X>
constexpr auto array(Site site, X&&... items) {
  using Item = typename CommonOfAll<FormOf<X>...>::type;
  static_assert((same_ranks<Item, FormOf<X>> && ...),
                "weft: the items of an array must have one rank");
  return call<Stack, Stacked<Item>>(site, WEFT_FORWARD(items)...);
}

template <int Axis>
struct Concat {
  static constexpr Ids record(const Operands& in) {
    Ids heads = in.conform(in[0]);
    const Ids tails = in.conform(in[1]);
    for (int k = 0; k < heads.size(); ++k) heads[k] = ir::concat(in.b, heads[k], tails[k], Axis);
    return heads;
  }
};

template <int Axis>
struct Rotate {
  static constexpr Ids record(const Operands& in) {
    return in.each(1, [&](Id xs) { return ir::rotate(in.b, xs, Axis, in.index(0)); });
  }
};

struct Gather {
  static constexpr Ids record(const Operands& in) {
    ir::Builder& b = in.b;
    const Ids shape = ir::common_shape(b, in[1]);
    return tabulate_axes(
        b, shape, ir::Calls([&](const Ids& at) {
          const Ids source = in.each(
              1, [&](Id indices) { return ir::cast(b, Type::I64, ir::element(b, indices, at)); });
          return in.each(0, [&](Id xs) { return ir::checked_element(b, xs, source); });
        }));
  }
};

struct Zip {
  static constexpr Ids record(const Operands& in) {
    Ids arrays = in.rest(0);
    const Id length = ir::common_length(in.b, arrays);
    for (Id& xs : arrays)
      if (in.b.extent(xs, 0) != length)
        xs = ir::reindex(in.b, xs, 0, length, [](Id i) { return i; });
    return arrays;
  }
};

template <class... X>
constexpr auto zip(Site site, X&&... xs) {
  static_assert((ArrayOperand<X> && ...),
                "weft: zip needs arrays; weft::replicate makes one of a scalar");
  return call<Zip, std::tuple<FormOf<X>...>>(site, WEFT_FORWARD(xs)...);
}

}  // namespace detail

/// 0, 1, ..., n - 1.
template <IntegerOperand N>
constexpr auto iota(N&& n, Site site = Site::here()) {
  return detail::call<detail::Iota, Value<std::int64_t, 1>>(site, WEFT_FORWARD(n));
}

/// `n` copies of a scalar, a tuple or an array.
template <IntegerOperand N, Operand X>
constexpr auto replicate(N&& n, X&& x, Site site = Site::here()) {
  using namespace detail;
  return call<Replicate, Stacked<FormOf<X>>>(site, WEFT_FORWARD(n), WEFT_FORWARD(x));
}

/// tabulate(n, m, ..., f): the array whose element (i, j, ...) is f(i, j, ...).
WEFT_WITH_SITE(tabulate, detail::tabulate)

/// array(a, b, ...): the array of these elements or rows.
WEFT_WITH_SITE(array, detail::array)

/// zip(xs...): an array of tuples, from arrays of one length.
WEFT_WITH_SITE(zip, detail::zip)

/// A tuple of arrays, from an array of tuples. The two are the same thing.
template <ArrayOperand X>
  requires detail::is_tuple<detail::FormOf<X>>
constexpr auto unzip(const X& xs) {
  return [&]<std::size_t... K>(std::index_sequence<K...>) {
    return std::tuple{pick(detail::Pick<K>{}, xs)...};
  }(std::make_index_sequence<std::tuple_size_v<detail::FormOf<X>>>{});
}

template <int Axis = 0, ArrayOperand A, ArrayOperand B>
  requires(Axis >= 0 && Axis < rank_v<A>)
constexpr auto concat(A&& a, B&& b, Site site = Site::here()) {
  using namespace detail;
  return call<Concat<Axis>, Common<FormOf<A>, FormOf<B>>>(site, WEFT_FORWARD(a), WEFT_FORWARD(b));
}

/// Moves the elements left by `amount`, which may be any integer.
template <int Axis = 0, IntegerOperand N, ArrayOperand X>
  requires(Axis >= 0 && Axis < rank_v<X>)
constexpr auto rotate(N&& amount, X&& xs) {
  return detail::call<detail::Rotate<Axis>, detail::FormOf<X>>({}, WEFT_FORWARD(amount),
                                                               WEFT_FORWARD(xs));
}

/// xs[i] for each i in `indices`, which are integers or tuples of them.
template <ArrayOperand X, ArrayOperand I>
constexpr auto gather(X&& xs, I&& indices, Site site = Site::here()) {
  using namespace detail;
  static_assert(holds_only_integers<FormOf<I>>(), "weft: indices must be integers; use weft::cast");
  static_assert(leaf_count<FormOf<I>> <= rank_v<X>,
                "weft: the array has fewer axes than each index");
  return call<Gather, Stacked<Row<FormOf<X>, leaf_count<FormOf<I>>>, rank_v<I>>>(
      site, WEFT_FORWARD(xs), WEFT_FORWARD(indices));
}

}  // namespace weft
