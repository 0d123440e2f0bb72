#pragma once

#include <weft/gpu/analysis/facts.hpp>
#include <weft/gpu/codegen/text.hpp>
#include <weft/ir/scalar.hpp>

// The operations of ir/scalar.hpp as device code. Operands are names or literals, so they may
// repeat.
namespace weft::gpu {

/// OpenCL leaves the size of a bool open, so it is a byte that holds 0 or 1.
inline Text type_name(Type type) { return ir::name_of(type == Type::Bool ? Type::U8 : type); }

inline Type bits_of(Type type) { return ir::integer_type(ir::size_of(type), false); }

/// The value whose bits are the low ones of an integer.
inline Text from_word(Type type, const Text& word) {
  if (type == Type::F32) return fill("as_float((u32)($0))", {word});
  if (type == Type::F64) return fill("as_double((u64)($0))", {word});
  return fill("(($0)($1))", {type_name(type), word});
}

inline Text to_word(Type type, const Text& x) {
  return fill(type == Type::F32   ? "(i64)as_uint($0)"
              : type == Type::F64 ? "(i64)as_ulong($0)"
                                  : "(i64)($0)",
              {x});
}

inline Text literal(Type type, Word bits) {
  const bool small = bits > -(Word{1} << 31) && bits < Word{1} << 31;
  return from_word(
      type, small ? std::to_string(bits) : std::to_string(static_cast<std::uint64_t>(bits)) + "UL");
}

inline Text conversion(Type to, Type from, const Text& x) {
  if (to == Type::Bool) return x + " != 0";
  if (!ir::is_float(from) || ir::is_float(to)) return fill("($0)$1", {type_name(to), x});
  return fill("$0 != $0 ? 0 : $0 <= ($1)$3 ? $3 : $0 >= ($1)$4 ? $4 : ($2)$0",
              {x, type_name(from), type_name(to), literal(to, ir::lowest(to)),
               literal(to, ir::highest(to))});
}

inline const char* logical_pattern(Op op) {
  if (op == Op::Not) return "!$0";
  if (op == Op::Xor) return "$0 ^ $1";
  return op == Op::And || op == Op::Min || op == Op::Mul ? "$0 & $1" : "$0 | $1";
}

// $2 is the unsigned type of the same width, $3 one that C does not promote, and $4 the width.
inline const char* integer_pattern(Op op, bool with_sign) {
  switch (op) {
    case Op::Add: return "($3)$0 + ($3)$1";
    case Op::Sub: return "($3)$0 - ($3)$1";
    case Op::Mul: return "($3)$0 * ($3)$1";
    case Op::Neg: return "0 - ($3)$0";
    case Op::Abs: return with_sign ? "$0 > 0 ? ($3)$0 : 0 - ($3)$0" : "$0";
    case Op::Min: return "$1 < $0 ? $1 : $0";
    case Op::Max: return "$0 < $1 ? $1 : $0";
    case Op::And: return "$0 & $1";
    case Op::Or: return "$0 | $1";
    case Op::Xor: return "$0 ^ $1";
    case Op::Not: return "~$0";
    case Op::Shl: return "($2)$1 < $4 ? ($3)$0 << $1 : 0";
    case Op::Shr: return with_sign ? "$0 >> (($2)$1 < $4 ? $1 : $4 - 1)" : "$1 < $4 ? $0 >> $1 : 0";
    case Op::Div:
      return with_sign ? "$1 == 0 ? 0 : $1 == -1 ? 0 - ($3)$0 : ($3)($0 / $1)"
                       : "$1 == 0 ? 0 : $0 / $1";
    case Op::Rem: return with_sign ? "$1 == 0 || $1 == -1 ? 0 : $0 % $1" : "$1 == 0 ? 0 : $0 % $1";
    case Op::Popcount: return "popcount((u64)($2)$0)";
    case Op::Clz: return "clz((u64)($2)$0) - (64 - $4)";
    default: return "popcount((u64)($2)(~($3)$0 & (($3)$0 - 1)))";
  }
}

inline Text float_pattern(Op op, Type type) {
  switch (op) {
    case Op::Add: return "$0 + $1";
    case Op::Sub: return "$0 - $1";
    case Op::Mul: return "$0 * $1";
    case Op::Div: return "$0 / $1";
    case Op::Neg: return "-$0";
    case Op::Abs: return "fabs($0)";
    case Op::Min: return "$1 < $0 || $1 != $1 ? $1 : $0";
    case Op::Max: return "$0 < $1 || $1 != $1 ? $1 : $0";
    default: break;
  }
  const Text name = ir::info(op).name;
  // CUDA's float versions of these two are more than 4 ulp out.
  if (type == Type::F32 && (op == Op::Tgamma || op == Op::Lgamma)) return name + "((f64)$0)";
  const char* const operands[] = {"($0)", "($0, $1)", "($0, $1, $2)"};
  return name + operands[ir::info(op).operands - 1];
}

/// An expression that converts to `to`, the result of `op` on operands of type `from`.
inline Text operation(Op op, Type to, Type from, Fields x) {
  x.resize(3);
  const auto spell = [&](std::string_view pattern) { return fill(pattern, {x[0], x[1], x[2]}); };
  switch (op) {
    case Op::Select: return spell("$0 ? $1 : $2");
    case Op::Cast: return conversion(to, from, x[0]);
    case Op::Bitcast: return from_word(to, to_word(from, x[0]));
    case Op::FromHalf: return spell("from_half($0)");
    case Op::ToHalf: return spell("to_half($0)");
    case Op::Eq: return spell("$0 == $1");
    case Op::Ne: return spell("$0 != $1");
    case Op::Lt: return spell("$0 < $1");
    case Op::Le: return spell("$0 <= $1");
    case Op::Within: return spell("(u64)$0 < (u64)$1");
    default: break;
  }
  if (from == Type::Bool) return spell(logical_pattern(op));
  if (ir::is_float(from)) return spell(float_pattern(op, from));
  return from_word(to, fill(integer_pattern(op, ir::is_signed(from)),
                            {x[0], x[1], type_name(bits_of(from)),
                             ir::size_of(from) == 8 ? "u64" : "u32", 8 * ir::size_of(from)}));
}

}  // namespace weft::gpu
