#pragma once

#include <weft/ir/graph.hpp>
#include <weft/ir/scalar.hpp>

// What can be proved about sizes and indices. While reads can still move, no proof relies on a
// branch's condition, so a read whose check was removed is valid wherever its operands are.
namespace weft::ir {

/// A size without the checks that it has passed.
constexpr Id bare(const Graph& g, Id size) {
  while (g.op(size) == Op::Check && g.has(size, flag::size)) size = g.arg(size, 1);
  return size;
}

class Prover {
 public:
  constexpr explicit Prover(const Graph& graph) : g_(graph) {}

  constexpr void assume(Id condition) {
    const Op op = g_.op(condition);
    if (op == Op::And) {
      assume(g_.arg(condition));
      assume(g_.arg(condition, 1));
    } else if ((op == Op::Lt || op == Op::Le) && g_.type(g_.arg(condition)) == Type::I64) {
      assumed_.push(condition);
    }
  }

  /// Whether 0 <= index < size.
  constexpr bool within(Id index, Id size) {
    size_ = bare(g_, size);
    if (is_loop(g_.op(index)) && bare(g_, g_.arg(index)) == size_) return true;
    note_loops(index, 4);
    return at_most(none, index, 0) && at_most(index, size, -1);
  }

  /// Whether a <= b + slack. `none` stands for zero.
  constexpr bool at_most(Id a, Id b, Word slack) {
    if (--fuel_ < 0) return false;
    const bool b_is_size = b && g_.has(b, flag::size);
    a = bare(g_, a);
    b = bare(g_, b);
    if (a == b) return slack >= 0;
    if (is_small_const(a)) return at_most(none, b, slack - g_[a].imm);
    if (is_small_const(b)) return at_most(a, none, slack + g_[b].imm);
    if (!assumed_.empty() && follows(a, b, slack)) return true;
    if (is_offset(a)) return at_most(g_.arg(a), b, slack - g_[g_.arg(a, 1)].imm);
    if (!a && nonempty_.contains(b) && slack >= -1) return true;
    if (!a && (b_is_size || (b && b == size_)) && slack >= 0) return true;
    if (is_offset(b) && at_most(a, g_.arg(b), slack + g_[g_.arg(b, 1)].imm)) return true;
    return (a && lower_by_parts(a, b, slack)) || (b && higher_by_parts(a, b, slack));
  }

  /// Whether a value is far enough from the ends of its type that adding to it cannot wrap.
  constexpr bool modest(Id id, int depth = 4) const {
    const Op op = g_.op(id);
    if (g_.has(id, flag::size) || op == Op::For || id == size_ || is_small_const(id)) return true;
    if (op == Op::Loop || nonempty_.contains(id)) return true;
    if (op == Op::Cast) return is_narrow_integer(g_.arg(id));
    if (depth == 0 || (op != Op::Add && op != Op::Sub && op != Op::Min && op != Op::Max))
      return false;
    return modest(g_.arg(id), depth - 1) && modest(g_.arg(id, 1), depth - 1);
  }

 private:
  constexpr bool is_small_const(Id id) const {
    return g_.op(id) == Op::Const && g_[id].imm >= -largest_size && g_[id].imm <= largest_size;
  }
  constexpr bool is_narrow_integer(Id id) const {
    return !is_float(g_.type(id)) && size_of(g_.type(id)) < 8;
  }
  constexpr bool is_offset(Id id) const {
    return g_.op(id) == Op::Add && is_small_const(g_.arg(id, 1)) && modest(g_.arg(id));
  }

  constexpr bool follows(Id a, Id b, Word slack) {
    for (const Id fact : assumed_) {
      const Word more = slack + (g_.op(fact) == Op::Lt ? 1 : 0);
      if (g_.arg(fact) == a && at_most(g_.arg(fact, 1), b, more)) return true;
      if (g_.arg(fact, 1) == b && at_most(a, g_.arg(fact), more)) return true;
    }
    return false;
  }

  // An index that uses a loop's variable exists only when that loop has iterations.
  constexpr void note_loops(Id id, int depth) {
    if (is_loop(g_.op(id)))
      nonempty_.push(bare(g_, g_.arg(id)));
    else if (depth > 0 && is_scalar_op(g_.op(id)))
      for (int k = 0; k < g_.arity(id); ++k) note_loops(g_.arg(id, k), depth - 1);
  }

  constexpr bool lower_by_parts(Id a, Id b, Word slack) {
    const auto part = [&](int k) { return at_most(g_.arg(a, k), b, slack); };
    switch (g_.op(a)) {
      case Op::For:
      case Op::Loop: return at_most(g_.arg(a), b, slack + 1);
      case Op::Min: return part(0) || part(1);
      case Op::Max: return part(0) && part(1);
      case Op::Select: return part(1) && part(2);
      case Op::And: return at_most(none, g_.arg(a, 1), 0) && part(1);
      case Op::Sub: return modest(a) && at_most(none, g_.arg(a, 1), 0) && part(0);
      case Op::Rem: return at_most(none, g_.arg(a, 1), -1) && at_most(g_.arg(a, 1), b, slack + 1);
      case Op::Cast:
        return is_narrow_integer(g_.arg(a)) &&
               at_most(none, b, slack - highest(g_.type(g_.arg(a))));
      default: return false;
    }
  }

  constexpr bool higher_by_parts(Id a, Id b, Word slack) {
    const auto part = [&](int k) { return at_most(a, g_.arg(b, k), slack); };
    const auto positive = [&](int k) { return at_most(none, g_.arg(b, k), 0); };
    switch (g_.op(b)) {
      case Op::For:
      case Op::Loop: return at_most(a, none, slack);
      case Op::Max: return part(0) || part(1);
      case Op::Min: return part(0) && part(1);
      case Op::Select: return part(1) && part(2);
      case Op::Add: return modest(b) && ((positive(1) && part(0)) || (positive(0) && part(1)));
      case Op::Sub: return !a && modest(b) && at_most(g_.arg(b, 1), g_.arg(b), slack);
      case Op::And: return positive(1) && at_most(a, none, slack);
      case Op::Div: return positive(0) && positive(1) && at_most(a, none, slack);
      case Op::Rem: return positive(0) && at_most(a, none, slack);
      case Op::Cast:
        return is_narrow_integer(g_.arg(b)) && at_most(a, none, slack + lowest(g_.type(g_.arg(b))));
      default: return false;
    }
  }

  const Graph& g_;
  Id size_ = none;
  Ids nonempty_;
  Ids assumed_;
  int fuel_ = 48;
};

}  // namespace weft::ir
