#pragma once

#include <weft/lang/builders.hpp>
#include <weft/lang/structs.hpp>

// Indexing and rearranging. Given memory and plain numbers, the rearranging operations give a view
// of that memory at once, which can be written through.
namespace weft {
namespace detail {

template <bool Jagged>
struct Subscripting {
  static constexpr Ids record(const Operands& in) {
    ir::Builder& b = in.b;
    Ids at = ir::as_indices(b, in.rest(1));
    Ids arrays = in[0];
    if constexpr (Jagged) {
      const Id row = ir::check_index(b, at[0], ir::segment_count(b, arrays[0]));
      arrays = ir::segment(b, arrays[0], arrays.drop(1), row);
      at = at.drop(1);
    }
    for (Id& xs : arrays) xs = ir::checked_element(b, xs, at);
    return arrays;
  }
};

template <class X, class... I>
constexpr auto subscript(Site site, const X& xs, const I&... at) {
  using Form = FormOf<const X&>;
  using At = std::tuple<FormOf<const I&>...>;
  static_assert(rank_of<At> == 0,
                "weft: an index must be a scalar; weft::gather takes an array of them");
  static_assert(holds_only_integers<At>(), "weft: an index must be an integer; use weft::cast");
  static_assert(leaf_count<At> <= rank_of<Form>,
                "weft: there are more indices than the array has axes");
  if constexpr (rank_of<At> == 0 && leaf_count<At> <= rank_of<Form>)
    return call<Subscripting<is_segments<Form>>, Row<Form, leaf_count<At>>>(site, xs, at...);
  else
    return Refused<Row<Form, leaf_count<At>>>{};
}

template <bool Jagged>
struct Extent {
  static constexpr Ids record(const Operands& in) {
    ir::Builder& b = in.b;
    if constexpr (Jagged) return {ir::segment_count(b, in.one(0))};
    const Ids shape = b.shape(in.one(0));
    const ir::Term axis(b, ir::check_index(b, in.index(1), b.index(shape.size())));
    Id extent = shape[0];
    for (int k = 1; k < shape.size(); ++k) extent = ir::select(b, equal(axis, k), shape[k], extent);
    return {b.op(axis) == ir::Op::Const ? extent
                                        : ir::check(b, axis >= 0, extent, ir::Fault::Size, {axis})};
  }
};

template <int Axis>
struct Slice {
  static constexpr Ids record(const Operands& in) {
    return in.each(0, [&](Id xs) {
      return ir::slice(in.b, xs, Axis, in.index(1), in.index(2),
                       in.size() > 3 ? in.index(3) : ir::index_term(in.b, 1));
    });
  }
};

template <int Axis>
struct Reverse {
  static constexpr Ids record(const Operands& in) {
    return in.each(0, [&](Id xs) { return ir::reverse(in.b, xs, Axis); });
  }
};

template <int... Axes>
struct Permute {
  static constexpr Ids record(const Operands& in) {
    return in.each(0, [&](Id xs) { return ir::permute(in.b, xs, {Axes...}); });
  }
};

struct Reshape {
  static constexpr Ids record(const Operands& in) {
    return in.each(0, [&](Id xs) {
      return in.size() > 1 ? ir::reshape(in.b, xs, ir::as_indices(in.b, in.rest(1)))
                           : ir::flatten(in.b, xs);
    });
  }
};

/// Memory that outlives the call, so that a view of it can be returned.
template <class X, class... N>
concept Viewable = (std::integral<std::remove_cvref_t<N>> && ...) && (requires(X& x) {
                     x.relaid(x.lmad());
                   } || (std::is_lvalue_reference_v<X> && requires(X& x) { view(x); }));

template <class X, class... N>
constexpr auto reshape(Site site, X&& xs, const N&... extents) {
  static_assert(sizeof...(N) > 0 && (IntegerOperand<const N&> && ...),
                "weft: reshape takes an array, then sizes");
  if constexpr (Viewable<X, N...>)
    return view(xs).relaid(view(xs).lmad().template reshaped<sizeof...(N)>(
        {static_cast<std::int64_t>(extents)...}, site));
  else
    return call<Reshape, Symbolic<element_t<X>, sizeof...(N)>>(site, WEFT_FORWARD(xs), extents...);
}

template <int... Axes>
constexpr bool is_permutation() {
  return (0U | ... | (Axes >= 0 && Axes < 32 ? 1U << Axes : 0U)) == (1U << sizeof...(Axes)) - 1;
}

}  // namespace detail

/// What `[]` and `()` do when an array or its index is symbolic.
template <Operand X, class... I>
constexpr auto index_symbolically(const X& xs, const I&... at) {
  if constexpr ((std::is_member_object_pointer_v<I> && ...))
    return detail::get_field(xs, at...);
  else
    return detail::subscript({}, xs, at...);
}

/// The size of axis `axis`.
template <ArrayOperand X, IntegerOperand K>
constexpr auto extent(X&& xs, const K& axis, Site site = Site::here()) {
  using namespace detail;
  if constexpr (Viewable<const std::remove_cvref_t<X>&, K>) {
    if (std::cmp_less(axis, 0) || std::cmp_greater_equal(axis, rank_v<X>))
      throw IndexError("axis " + std::to_string(axis) + " is out of bounds for rank " +
                       std::to_string(rank_v<X>) + memory::format_site(site));
    return view(std::as_const(xs)).extent(static_cast<int>(axis));
  } else {
    return call<Extent<is_segments<FormOf<X>>>, Size>(site, WEFT_FORWARD(xs), axis);
  }
}

/// The size of the first axis.
template <ArrayOperand X>
constexpr auto length(X&& xs) {
  return weft::extent(WEFT_FORWARD(xs), 0);
}

/// The elements from `start` up to `stop`, which must both be in range.
template <int Axis = 0, ArrayOperand X, IntegerOperand A, IntegerOperand B>
  requires(Axis >= 0 && Axis < rank_v<X>)
constexpr auto slice(X&& xs, const A& start, const B& stop, Site site = Site::here()) {
  using namespace detail;
  if constexpr (Viewable<X, A, B>)
    return view(xs).relaid(view(xs).lmad().sliced(Axis, static_cast<std::int64_t>(start),
                                                  static_cast<std::int64_t>(stop), 1, site));
  else
    return call<Slice<Axis>, FormOf<X>>(site, WEFT_FORWARD(xs), start, stop);
}

/// Every `step`th of them. With a negative step, a `stop` of -1 includes the first element.
template <int Axis = 0, ArrayOperand X, IntegerOperand A, IntegerOperand B, IntegerOperand S>
  requires(Axis >= 0 && Axis < rank_v<X>)
constexpr auto slice(X&& xs, const A& start, const B& stop, const S& step,
                     Site site = Site::here()) {
  using namespace detail;
  if constexpr (Viewable<X, A, B, S>)
    return view(xs).relaid(view(xs).lmad().sliced(Axis, static_cast<std::int64_t>(start),
                                                  static_cast<std::int64_t>(stop),
                                                  static_cast<std::int64_t>(step), site));
  else
    return call<Slice<Axis>, FormOf<X>>(site, WEFT_FORWARD(xs), start, stop, step);
}

template <int Axis = 0, ArrayOperand X>
  requires(Axis >= 0 && Axis < rank_v<X>)
constexpr auto reverse(X&& xs) {
  using namespace detail;
  if constexpr (Viewable<X>)
    return view(xs).relaid(view(xs).lmad().reversed(Axis));
  else
    return call<Reverse<Axis>, FormOf<X>>({}, WEFT_FORWARD(xs));
}

/// Axis k of the result is axis `Axes[k]` of `xs`.
template <int... Axes, ArrayOperand X>
constexpr auto permute(X&& xs) {
  using namespace detail;
  static_assert(sizeof...(Axes) == rank_v<X> && is_permutation<Axes...>(),
                "weft: permute needs each axis of the array once");
  if constexpr (Viewable<X>)
    return view(xs).relaid(view(xs).lmad().permuted({Axes...}));
  else
    return call<Permute<Axes...>, FormOf<X>>({}, WEFT_FORWARD(xs));
}

/// Exchanges the first two axes.
template <ArrayOperand X>
constexpr auto transpose(X&& xs) {
  static_assert(rank_v<X> >= 2, "weft: transpose needs an array with at least two axes");
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    return weft::permute<(K < 2 && rank_v<X> >= 2 ? 1 - K : K)...>(WEFT_FORWARD(xs));
  }(std::make_integer_sequence<int, rank_v<X>>{});
}

/// reshape(xs, n, m, ...): the same elements, in row-major order, under another shape.
WEFT_WITH_SITE(reshape, detail::reshape)

/// All the elements, in row-major order, along one axis.
template <ArrayOperand X>
constexpr auto flatten(X&& xs, Site site = Site::here()) {
  using namespace detail;
  if constexpr (Viewable<X>)
    return detail::reshape(site, xs, view(xs).size());
  else
    return call<Reshape, Symbolic<element_t<X>, 1>>(site, WEFT_FORWARD(xs));
}

}  // namespace weft
