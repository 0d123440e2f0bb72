#pragma once

#include <weft/ir/views.hpp>
#include <weft/lang/elements.hpp>

// In a graph, half and bfloat16 are floats. Arguments are widened and results narrowed by maps,
// which fuse like any others.
namespace weft::detail {

using memory::Encoding;

template <class T>
constexpr List<Encoding> encodings() {
  if constexpr (ir::Scalar<T>) {
    return {Encoding::Plain};
  } else if constexpr (memory::Narrow<T>) {
    return {T::encoding};
  } else {
    List<Encoding> all;
    for_each_field<T>([&](auto k) { all.append(encodings<Field<k, T>>()); });
    return all;
  }
}

/// The types of an element's scalars in memory.
template <class T>
constexpr List<ir::Type> stored_types() {
  const List<Encoding> each = encodings<T>();
  List<ir::Type> types = scalar_types<T>();
  for (int k = 0; k < types.size(); ++k)
    if (each[k] != Encoding::Plain) types[k] = ir::Type::U16;
  return types;
}

constexpr ir::Term decoded(ir::Term bits, Encoding encoding) {
  if (encoding == Encoding::Brain) return (bits.to(ir::Type::U32) << 16).bits_as(ir::Type::F32);
  return {*bits.builder, ir::scalar(*bits.builder, ir::Op::FromHalf, ir::Type::F32, bits)};
}

constexpr ir::Term encoded(ir::Term x, Encoding encoding) {
  if (encoding == Encoding::Half)
    return {*x.builder, ir::scalar(*x.builder, ir::Op::ToHalf, ir::Type::U16, x)};
  const ir::Term wide = x.bits_as(ir::Type::U32);
  return (select(equal(x, x), wide + 0x7fff + (wide >> 16 & 1), wide | 0x400000) >> 16)
      .to(ir::Type::U16);
}

/// The nearest float that the encoding holds. Its derivative is 1.
constexpr ir::Term rounded(ir::Term x, Encoding encoding) {
  const ir::Term nearest = decoded(encoded(x, encoding), encoding);
  ir::Builder& b = *x.builder;
  if (b.open_derivatives == 0) return nearest;
  const ir::Term zero = ir::Term(b, ir::shaped(b, ir::Op::Stop, x.type(), {}, {x})) - x;
  return nearest - select(equal(zero, 0), zero, 0);
}

/// Applies one of those three to each element.
constexpr ir::Id recode(ir::Builder& b, ir::Term (*how)(ir::Term, Encoding), ir::Id xs,
                        Encoding encoding) {
  if (encoding == Encoding::Plain) return xs;
  return ir::pointwise(
      b, {xs}, ir::Calls([&](const ir::Ids& x) { return ir::Ids{how({b, x[0]}, encoding)}; }))[0];
}

/// Results as they are stored. A scalar is passed as a float.
constexpr ir::Ids stored(ir::Builder& b, ir::Ids results, const List<Encoding>& each) {
  for (int k = 0; k < each.size(); ++k)
    if (b.rank(results[k]) > 0) results[k] = recode(b, encoded, results[k], each[k]);
  return results;
}

}  // namespace weft::detail
