#pragma once

#include <weft/lang/parallel.hpp>

namespace weft {
namespace detail {

/// `arrays` in the lexicographic order of `keys`.
constexpr Ids sorted_by(ir::Builder& b, const Ids& keys, Ids arrays) {
  const Id n = b.extent(keys[0], 0);
  Id order = ir::none;
  const auto in_order = [&](Id xs, Id indices) {
    if (!indices) return xs;
    return ir::reindex(b, xs, 0, n, [&](Id i) { return ir::element(b, indices, i); });
  };
  for (int k = keys.size() - 1; k >= 0; --k) {
    const Id moves = ir::shaped(b, ir::Op::Sorted, Type::I64, {n}, {in_order(keys[k], order)}, 1);
    order = order ? in_order(order, moves) : moves;
  }
  for (Id& xs : arrays) xs = in_order(xs, order);
  return arrays;
}

struct Sort {
  static constexpr Ids record(const Operands& in) {
    // A derivative follows the elements most cheaply through a gather.
    if (in[0].size() > 1 || ir::is_differentiated(in.b, in[0]))
      return sorted_by(in.b, in[0], in[0]);
    const Id xs = in.one(0);
    return {ir::shaped(in.b, ir::Op::Sorted, in.b.type(xs), in.b.shape(xs), {xs})};
  }
};

struct SortBy {
  static constexpr Ids record(const Operands& in) {
    const Mapping key(in, 0);
    return sorted_by(in.b, ir::tabulate_rows(in.b, key.length, ir::Calls(key)), in[1]);
  }
};

}  // namespace detail

/// The elements in ascending order, NaN last. Equal ones keep their order; tuples compare field by
/// field.
template <ArrayOperand X>
constexpr auto sort(X&& xs) {
  static_assert(rank_v<X> == 1,
                "weft: sort takes a vector; weft::map it over the rows, or use weft::sort_by");
  return detail::call<detail::Sort, detail::FormOf<X>>({}, WEFT_FORWARD(xs));
}

/// The elements or rows in ascending order of `key`, which gives a scalar or a tuple of them.
template <class F, ArrayOperand X>
constexpr auto sort_by(const F& key, X&& xs, Site site = Site::here()) {
  using namespace detail;
  static_assert(rank_of<Returned<F, Row<FormOf<X>>>> == 0,
                "weft: a key must be a scalar or a tuple of scalars");
  return call_with<SortBy, FormOf<X>>(site, taking<Row<FormOf<X>>>(key), WEFT_FORWARD(xs));
}

}  // namespace weft
