#pragma once

#include <weft/ir/bounds.hpp>
#include <weft/ir/builder.hpp>
#include <weft/ir/ranges.hpp>
#include <weft/ir/scalar.hpp>

// Scalar nodes are simplified as they are made. Every rule is exact, for floats too.
namespace weft::ir {

constexpr Id scalar(Builder& b, Op op, Type type, Id x, Id y = none, Id z = none);

constexpr Id binary(Builder& b, Op op, Id x, Id y) {
  return scalar(b, op, is_comparison(op) ? Type::Bool : b.type(x), x, y);
}
constexpr Id unary(Builder& b, Op op, Id x) { return scalar(b, op, b.type(x), x); }
constexpr Id cast(Builder& b, Type type, Id x) { return scalar(b, Op::Cast, type, x); }
constexpr Id select(Builder& b, Id c, Id x, Id y) {
  return scalar(b, Op::Select, b.type(x), c, x, y);
}

namespace rules {

// The compiler refuses to evaluate arithmetic that overflows or gives NaN.
constexpr bool is_tame(const Node& n) {
  if (!is_float(n.type)) return true;
  const Word magnitude = n.imm & ~sign_bit(n.type);
  return magnitude == 0 || (magnitude > convert(n.type, Type::F64, to_word(1e-18)) &&
                            magnitude < convert(n.type, Type::F64, to_word(1e18)));
}

constexpr Id fold_constants(Builder& b, Op op, Type type, Id x, Id y) {
  const Node first = b[x];
  if (op == Op::Cast && is_float(first.type) && is_float(type)) {
    if (first.imm == highest(first.type)) return b.constant(type, highest(type));
    if (first.imm == lowest(first.type)) return b.constant(type, lowest(type));
  }
  const bool exact = op == Op::Bitcast || op == Op::Neg || op == Op::Abs;
  if (op > Op::Bitcast || !(exact || is_tame(first)) || (y && !is_tame(b[y]))) return none;
  if (op == Op::Div && is_float(type) && (b[y].imm & ~sign_bit(type)) == 0) return none;
  if (op == Op::Neg && is_float(type)) return b.constant(type, first.imm ^ sign_bit(type));
  return b.constant(type, evaluate<Op::Ctz>(op, type, first.type, first.imm, b[y].imm, 0));
}

constexpr bool holds_every(Type wide, Type narrow) {
  if (narrow == Type::Bool) return true;
  if (is_float(narrow) && !is_float(wide)) return false;
  return size_of(wide) > size_of(narrow) && !(is_signed(narrow) && is_unsigned(wide));
}

constexpr Id of_cast(Builder& b, Type type, Id x) {
  if (b.type(x) == type) return x;
  if (b.op(x) == Op::Cast && is_integer(type) && is_integer(b.type(x)) &&
      is_integer(b.type(b.arg(x))) && size_of(type) <= size_of(b.type(x)))
    return cast(b, type, b.arg(x));
  // A float saturates where the integer that it came from would wrap.
  const bool saturates = is_float(b.type(x)) && is_integer(type);
  if (b.op(x) == Op::Cast && holds_every(b.type(x), b.type(b.arg(x))) &&
      !(saturates && is_integer(b.type(b.arg(x)))))
    return cast(b, type, b.arg(x));
  return none;
}

// A select that guards nothing is only a choice; the guard pass decides which do.
constexpr Id of_select(Builder& b, Id c, Id x, Id y) {
  if (b.op(c) == Op::Const) return b[c].imm ? x : y;
  if (x == y) return x;
  if (b.op(c) == Op::Not) return select(b, b.arg(c), y, x);
  if (b.type(x) == Type::Bool && b.is_const(x, 1) && b.is_const(y, 0)) return c;
  return none;
}

constexpr Id of_integer_and_constant(Builder& b, Op op, Type type, Id x, Word k) {
  const bool chained = b.op(x) == op && b.op(b.arg(x, 1)) == Op::Const;
  if (is_monoid(op) && chained)
    return binary(b, op, b.arg(x), binary(b, op, b.arg(x, 1), b.constant(type, k)));
  switch (op) {
    case Op::Sub: return binary(b, Op::Add, x, unary(b, Op::Neg, b.constant(type, k)));
    case Op::Mul:
    case Op::And: return k == 0 ? b.constant(type, 0) : none;
    case Op::Or: return k == wrap(type, -1) ? b.constant(type, k) : none;
    case Op::Shl:
    case Op::Shr: return k == 0 ? x : none;
    case Op::Div: return k == 1 ? x : none;
    case Op::Rem: return k == 1 ? b.constant(type, 0) : none;
    default: return none;
  }
}

// Splitting an index into (i / m, i % m) and joining it again is what `reshape` leaves behind.
constexpr Id of_index_sum(Builder& b, Id x, Id y) {
  if (b.op(y) == Op::Rem && b.op(x) == Op::Mul)
    for (int k = 0; k < 2; ++k) {
      const Id quotient = b.arg(x, k);
      if (b.op(quotient) == Op::Div && b.arg(quotient) == b.arg(y) &&
          b.arg(quotient, 1) == b.arg(y, 1) && b.arg(x, 1 - k) == b.arg(y, 1))
        return b.arg(y);
    }
  return b.op(y) == Op::Sub && b.arg(y, 1) == x ? b.arg(y) : none;
}

constexpr Id of_indices(Builder& b, Op op, Id x, Id y) {
  switch (op) {
    case Op::Add: return of_index_sum(b, x, y);
    case Op::Sub:
      if (b.op(x) != Op::Add) return none;
      return b.arg(x) == y ? b.arg(x, 1) : b.arg(x, 1) == y ? b.arg(x) : none;
    case Op::Within: return Prover(b).within(x, y) ? b.truth(true) : none;
    case Op::Le: return Prover(b).at_most(x, y, 0) ? b.truth(true) : none;
    case Op::Lt: return Prover(b).at_most(x, y, -1) ? b.truth(true) : none;
    default: return none;
  }
}

constexpr bool is_widened_bool(const Graph& g, Id id) {
  return g.op(id) == Op::Cast && g.type(g.arg(id)) == Type::Bool;
}

constexpr Id of_power(Builder& b, Id x, Word exponent) {
  const Type type = b.type(x);
  Id power = b.constant(type, neutral(Op::Mul, type));
  for (int k = 0; k <= 3; ++k) {
    if (exponent == convert(type, Type::I64, k)) return power;
    power = binary(b, Op::Mul, power, x);
  }
  return none;
}

// What is made of bytes needs no 64-bit arithmetic, and divides by a short multiplication.
constexpr Id of_small_integers(Builder& b, Op op, Id x, Id y) {
  const Type type = b.type(x);
  const auto is_widened = [&](Id id) {
    return b.op(id) == Op::Cast && b.type(b.arg(id)) == Type::I32;
  };
  const bool narrows =
      size_of(type) == 8 && is_widened(x) && (is_widened(y) || b.op(y) == Op::Const);
  if (!narrows && (type != Type::I32 || op != Op::Div || b.op(y) != Op::Const)) return none;
  const SmallRange first = SmallRanges(b).of(x);
  const SmallRange second = SmallRanges(b).of(y);
  if (!SmallRanges::as(type, SmallRanges::combined(op, first, second)).known() ||
      (op == Op::Shr && second.low < 0))
    return none;
  if (narrows) return cast(b, type, binary(b, op, b.arg(x), cast(b, Type::I32, y)));
  for (Word divisor = second.low, shift = 0; first.low >= 0 && divisor > 0 && shift < 31; ++shift) {
    const Word factor = ((Word{1} << shift) + divisor - 1) / divisor;
    if (first.high * factor > highest(type)) break;
    if (first.high * (factor * divisor - (Word{1} << shift)) < Word{1} << shift)
      return binary(b, Op::Shr, binary(b, Op::Mul, x, b.constant(type, factor)),
                    b.constant(type, shift));
  }
  return none;
}

constexpr Id of_binary(Builder& b, Op op, Id x, Id y) {
  const Type type = b.type(x);
  if (b.op(y) == Op::Const) {
    const Word k = b[y].imm;
    if (is_monoid(op) && k == neutral(op, type)) return x;
    if (!is_float(type))
      if (const Id simpler = of_integer_and_constant(b, op, type, x, k)) return simpler;
    if (op == Op::Pow) return of_power(b, x, k);
    if (op == Op::Div && is_float(type) && k == neutral(Op::Mul, type)) return x;
  }
  if (is_float(type)) return none;
  if (b.op(x) == Op::Cast || op == Op::Div)
    if (const Id narrower = of_small_integers(b, op, x, y)) return narrower;
  if (op >= Op::And && op <= Op::Xor && is_widened_bool(b, x) && is_widened_bool(b, y))
    return cast(b, type, binary(b, op, b.arg(x), b.arg(y)));
  if (x == y) {
    if (op == Op::Min || op == Op::Max || op == Op::And || op == Op::Or) return x;
    if (op == Op::Sub || op == Op::Xor) return b.constant(type, 0);
    if (is_comparison(op)) return b.truth(op == Op::Eq || op == Op::Le);
  }
  return type == Type::I64 && !((b[x].flags | b[y].flags) & flag::vector) ? of_indices(b, op, x, y)
                                                                          : none;
}

}  // namespace rules

/// The node for `op` on scalars, or an equal and simpler one. `type` is the result's.
constexpr Id scalar(Builder& b, Op op, Type type, Id x, Id y, Id z) {
  const Node* const nodes = b.nodes;
  const int lanes = (nodes[x].flags | nodes[y].flags | nodes[z].flags) & flag::vector;
  Id simpler = none;
  if (op == Op::Select) {
    simpler = rules::of_select(b, x, y, z);
  } else if (nodes[x].op == Op::Const && (!y || nodes[y].op == Op::Const)) {
    simpler = rules::fold_constants(b, op, type, x, y);
  } else if (!y) {
    if (op == Op::Cast)
      simpler = rules::of_cast(b, type, x);
    else if (op == Op::Bitcast && nodes[x].type == type)
      simpler = x;
    else if (op == Op::ToHalf ? nodes[x].op == Op::FromHalf
                              : (op == Op::Not || op == Op::Neg) && nodes[x].op == op)
      simpler = b.arg(x);
  } else if (!z) {
    // Constants go on the right. Float min and max keep their order, which decides ties.
    const bool commutes = (is_monoid(op) && !(is_float(type) && op >= Op::Min)) || op == Op::Eq;
    simpler = commutes && nodes[x].op == Op::Const ? scalar(b, op, type, y, x)
                                                   : rules::of_binary(b, op, x, y);
  }
  if (simpler) return simpler;
  const Id inputs[] = {x, y, z};
  return b.make({op, type, 0, lanes}, inputs, z ? 3 : y ? 2 : 1);
}

/// Makes any node but a region, simplified.
constexpr Id remake(Builder& b, const Kind& kind, const Id* in, int count) {
  if (is_scalar_op(kind.op))
    return scalar(b, kind.op, kind.type, in[0], count > 1 ? in[1] : none, count > 2 ? in[2] : none);
  if (kind.op == Op::Check && b.is_const(in[0], 1)) return in[1];
  if (kind.op == Op::Assert && (b.is_const(in[0], 1) || b.is_asserted(in[0]))) return none;
  if (kind.op == Op::Index && b.op(in[kind.rank]) == Op::Table && b.op(in[1]) == Op::Const &&
      b[in[1]].imm >= 0 && b[in[1]].imm < b.arity(in[0]))
    return b.arg(in[0], static_cast<int>(b[in[1]].imm));
  if (kind.op == Op::Merge && kind.rank == 0 && in[2] == in[3]) return in[2];
  return b.make(kind, in, count);
}
constexpr Id remake(Builder& b, const Kind& kind, const Ids& inputs) {
  return remake(b, kind, inputs.begin(), inputs.size());
}

}  // namespace weft::ir
