#pragma once

#include <limits>
#include <weft/gpu/analysis/nest.hpp>
#include <weft/gpu/runtime/state.hpp>

namespace weft::gpu {

/// What a nest's Indices can be while its outermost loop goes through `outer`.
class Ranges {
 public:
  Ranges(State& state, const Nest& nest, Range outer) : nodes_(nest.indices.nodes) {
    const Graph& g = state.g;
    ranges_.reserve(nodes_.size());
    for (const Id id : nodes_) {
      if (id < nest.loop) {
        ranges_.push_back(limited({state.value(id), state.value(id)}));
      } else if (id == nest.loop) {
        ranges_.push_back(outer);
      } else if (ir::is_loop(g.op(id))) {
        const Word n = g.arg(id) < nest.loop ? state.value(g.arg(id)) : of(g.arg(id)).high;
        ranges_.push_back(limited({0, std::max<Word>(n, 1) - 1}));
      } else {
        const bool passes_on = g.op(id) == Op::Select || g.op(id) == Op::Check;
        ranges_.push_back(combined(g.op(id), of(g.arg(id, passes_on ? 1 : 0)),
                                   of(g.arg(id, g.op(id) == Op::Select ? 2 : 1))));
      }
    }
  }

  Range of(Id id) const {
    const Id* const at = std::lower_bound(nodes_.begin(), nodes_.end(), id);
    return at != nodes_.end() && *at == id ? ranges_[at - nodes_.begin()] : anything;
  }

  /// With room for a loop to step past its end.
  bool fit_32_bits() const {
    constexpr Word most = std::numeric_limits<std::int32_t>::max() - (1 << 16);
    return std::all_of(ranges_.begin(), ranges_.end(),
                       [](const Range& each) { return each.low >= -most && each.high <= most; });
  }

 private:
  static constexpr Word huge = Word{1} << 61;
  static constexpr Range anything{-huge, huge};

  // What is this large may have wrapped.
  static Range limited(Range range) {
    return range.low <= -huge || range.high >= huge ? anything : range;
  }

  static Range combined(Op op, Range x, Range y) {
    if (x.high == huge || y.high == huge) return anything;
    const auto largest = [](Range of) { return std::max(-of.low, of.high); };
    if (op == Op::Select || op == Op::Check) return x.joined(y);
    if (op == Op::Rem) return {x.low < 0 ? -largest(y) : 0, largest(y)};
    if (op == Op::Div && y.low <= 0) return {-largest(x), largest(x)};
    if (op == Op::Mul && largest(x) >= huge / std::max<Word>(1, largest(y))) return anything;
    // The rest are monotonic in each operand.
    Range found{huge, -huge};
    for (const Word a : {x.low, x.high})
      for (const Word b : {y.low, y.high}) {
        const Word corner = ir::evaluate<Op::Ctz>(op, Type::I64, Type::I64, a, b, 0);
        found = found.joined({corner, corner});
      }
    return limited(found);
  }

  const ir::Ids& nodes_;
  std::vector<Range> ranges_;
};

}  // namespace weft::gpu
