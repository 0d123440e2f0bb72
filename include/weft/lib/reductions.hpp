#pragma once

#include <weft/ir/reductions.hpp>
#include <weft/lang/scalars.hpp>

// The named reductions, `dot` and `matmul`.
namespace weft {
namespace detail {

template <int K>
struct Axis {};

inline constexpr int every_axis = -1;

template <class T>
using Widened = std::conditional_t<
    std::is_floating_point_v<T>, T,
    std::conditional_t<ir::is_unsigned(ir::type_of<T>), std::uint64_t, std::int64_t>>;

template <ir::Op op, int K>
struct Reduction {
  static constexpr Ids record(const Operands& in) {
    const Type type = in.result_types()[0];
    const Id start = in.b.constant(type, op == ir::Op::Add ? 0 : ir::neutral(op, type));
    return {K == every_axis ? ir::reduce_all(in.b, op, type, start, in.one(0))
                            : ir::reduce_axis(in.b, op, type, start, in.one(0), K)};
  }
};

/// The position of the first least or greatest element, NaN beating every number; -1 if there is
/// none.
constexpr Id best_position(ir::Builder& b, ir::Op op, Id xs) {
  const Type type = b.type(xs);
  const Id better =
      ir::lambda(b, {type, Type::I64, type, Type::I64}, ir::Calls([&](const Ids& in) {
                   const ir::Term held(b, in[0]);
                   const ir::Term other(b, in[2]);
                   const ir::Term replace =
                       equal(held, held) & !(op == ir::Op::Min ? held <= other : other <= held);
                   // The value does not wait for `replace`, which shortens the chain from step to
                   // step.
                   return Ids{ir::binary(b, op, held, other), ir::select(b, replace, in[3], in[1])};
                 }),
                 ir::flag::promised);
  const ir::Term n(b, b.extent(xs, 0));
  return ir::fold(b, n, better, {b.constant(type, ir::neutral(op, type)), ir::min(n - 1, 0)},
                  ir::Calls([&](const Ids& i) { return Ids{ir::element(b, xs, i[0]), i[0]}; }))[1];
}

template <ir::Op op, int K>
struct BestPosition {
  static constexpr Ids record(const Operands& in) {
    ir::Builder& b = in.b;
    if constexpr (K == every_axis) return {best_position(b, op, ir::flatten(b, in.one(0)))};
    List<int> axes;
    for (int axis = 0; axis < b.rank(in.one(0)); ++axis)
      if (axis != K) axes.push(axis);
    const Id lines = ir::permute(b, in.one(0), axes + List<int>{K});
    return {ir::tabulate(b, b.shape(lines).slice(0, axes.size()), [&](const Ids& at) {
      return best_position(b, op, ir::element(b, lines, at));
    })};
  }
};

template <class Op, class T, int K, class X>
constexpr auto reduce_along(X&& xs, Site site) {
  static_assert(Simple<element_t<X>>,
                "weft: this reduction needs scalars; weft::reduce takes tuples");
  static_assert(K < rank_v<X>, "weft: the array has no such axis");
  return call<Op, Value<T, K == every_axis ? 0 : rank_v<X> - 1>>(site, WEFT_FORWARD(xs));
}

/// Contracts the last axis of one array with the first of the other.
struct Contract {
  static constexpr Ids record(const Operands& in) {
    ir::Builder& b = in.b;
    const Type type = in.result_types()[0];
    const Ids left = b.shape(in.one(0));
    const Ids right = b.shape(in.one(1));
    const Id n = ir::same_size(b, left.back(), right[0], ir::shown_shapes(b, left, right));
    const int split = left.size() - 1;
    // The check must run even when no product does.
    Ids shape = left.slice(0, split) + right.drop(1);
    if (!shape.empty() && b.op(n) == ir::Op::Check)
      shape[0] = b.make(kind_of(b[n]), Ids{b.arg(n), shape[0]} + b.args(n, 2));
    return {ir::tabulate(b, shape, [&](const Ids& at) {
      return ir::sum_over(b, n, type, [&](Id k) {
        return ir::Term(b, ir::element(b, in.one(0), at.slice(0, split) + Ids{k})).to(type) *
               ir::Term(b, ir::element(b, in.one(1), Ids{k} + at.drop(split))).to(type);
      });
    })};
  }
};

}  // namespace detail

/// As a last argument, makes a reduction work along one axis.
template <int K>
  requires(K >= 0)
inline constexpr detail::Axis<K> axis;

#define WEFT_REDUCTION(name, Kind, op, ...)                                                    \
  template <Operand X, int K = detail::every_axis>                                             \
  constexpr auto name(X&& xs, detail::Axis<K> /*along*/ = {}, Site site = Site::here()) {      \
    return detail::reduce_along<detail::Kind<ir::Op::op, K>, __VA_ARGS__, K>(WEFT_FORWARD(xs), \
                                                                             site);            \
  }
/// These widen integers and bool to 64 bits.
WEFT_REDUCTION(sum, Reduction, Add, detail::Widened<detail::Computed<element_t<X>>>)
WEFT_REDUCTION(product, Reduction, Mul, detail::Widened<detail::Computed<element_t<X>>>)
/// Of no elements, these give the type's highest and lowest value.
WEFT_REDUCTION(minimum, Reduction, Min, element_t<X>)
WEFT_REDUCTION(maximum, Reduction, Max, element_t<X>)
WEFT_REDUCTION(all, Reduction, And, bool)
WEFT_REDUCTION(any, Reduction, Or, bool)
/// The lowest index of the extreme element, in row-major order; -1 if there are none.
WEFT_REDUCTION(argmin, BestPosition, Min, std::int64_t)
WEFT_REDUCTION(argmax, BestPosition, Max, std::int64_t)
#undef WEFT_REDUCTION

/// The sum of the products of two vectors' elements, widened as by `sum`.
template <ArrayOperand A, ArrayOperand B>
constexpr auto dot(A&& a, B&& b, Site site = Site::here()) {
  using namespace detail;
  static_assert(rank_v<A> == 1 && rank_v<B> == 1,
                "weft: dot takes two vectors; use weft::matmul or weft::sum(a * b)");
  return call<Contract, Value<Widened<typename Meeting<A, B>::Scalar>>>(site, WEFT_FORWARD(a),
                                                                        WEFT_FORWARD(b));
}

/// The product of two matrices, or of a matrix and a vector.
template <ArrayOperand A, ArrayOperand B>
constexpr auto matmul(A&& a, B&& b, Site site = Site::here()) {
  using namespace detail;
  static_assert(rank_v<A> <= 2 && rank_v<B> <= 2,
                "weft: matmul takes matrices or vectors; weft::map it over a batch");
  using T = Promoted<std::common_type_t<Computed<element_t<A>>, Computed<element_t<B>>>>;
  return call<Contract, Value<T, rank_v<A> + rank_v<B> - 2>>(site, WEFT_FORWARD(a),
                                                             WEFT_FORWARD(b));
}

}  // namespace weft
