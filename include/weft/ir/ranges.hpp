#pragma once

#include <weft/ir/operators.hpp>

namespace weft::ir {

/// The values that an integer, or an array's elements, made of bytes, shorts and constants can
/// take, if they fit 32 bits.
struct SmallRange {
  Word low = 1;
  Word high = 0;

  constexpr bool known() const { return low <= high; }
};

class SmallRanges {
 public:
  constexpr explicit SmallRanges(const Graph& graph) : g_(graph) {}

  constexpr SmallRange of(Id id) {
    if (--fuel_ < 0 || is_float(g_.type(id))) return {};
    return as(g_.type(id), unwrapped(id));
  }

  static constexpr SmallRange as(Type type, SmallRange exact) {
    return exact.low < 0 && !is_signed(type) ? SmallRange{} : exact;
  }

  static constexpr SmallRange combined(Op op, SmallRange x, SmallRange y) {
    if (!x.known() || !y.known()) return {};
    const auto size = [](SmallRange r) { return -r.low > r.high ? -r.low : r.high; };
    const bool natural = x.low >= 0 && y.low >= 0;
    switch (op) {
      case Op::Add: return fitting(x.low + y.low, x.high + y.high);
      case Op::Sub: return fitting(x.low - y.high, x.high - y.low);
      case Op::Mul: return fitting(natural ? 0 : -size(x) * size(y), size(x) * size(y));
      case Op::Div:
      case Op::Shr: return fitting(natural ? 0 : -size(x), size(x));
      default: return {};
    }
  }

 private:
  constexpr SmallRange unwrapped(Id id) {
    const Type type = g_.type(id);
    const Op op = g_.op(id);
    if (op == Op::Const) return fitting(g_[id].imm, g_[id].imm);
    if (size_of(type) < 4) return {lowest(type), highest(type)};
    if (op == Op::Cast || op == Op::Index) return of(g_.arg(id));
    if (op == Op::Collect) return of(g_.arg(id, 1));
    if (op == Op::Total && is_sum(g_, g_.arg(g_.arg(id)))) {
      const SmallRange terms = of_sum(g_.arg(g_.source(id)), g_.arg(g_.arg(id), 2));
      return combined(Op::Add, of(g_.arg(g_.arg(id), 1)), terms);
    }
    if (op != Op::Add && op != Op::Sub && op != Op::Mul && op != Op::Div && op != Op::Shr)
      return {};
    const SmallRange first = of(g_.arg(id));
    return first.known() ? combined(op, first, of(g_.arg(id, 1))) : first;
  }

  /// Of the sum of any of `count` terms.
  constexpr SmallRange of_sum(Id count, Id term) {
    return g_.op(count) == Op::Const ? combined(Op::Mul, fitting(0, g_[count].imm), of(term))
                                     : SmallRange{};
  }

  static constexpr SmallRange fitting(Word low, Word high) {
    return low > lowest(Type::I32) && high < highest(Type::I32) ? SmallRange{low, high}
                                                                : SmallRange{};
  }

  const Graph& g_;
  int fuel_ = 64;
};

}  // namespace weft::ir
