#pragma once

#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>
#include <weft/ir/half.hpp>
#include <weft/ir/op.hpp>
#include <weft/ir/type.hpp>
#include <weft/support/platform.hpp>

// What each scalar operation means. Constant folding, the interpreter and the scalar parts of CPU
// kernels all come here.
namespace weft::ir {

template <Scalar To, Scalar From>
WEFT_INLINE constexpr To convert(From x) {
  if constexpr (std::is_same_v<To, bool>) {
    return x != From{};
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    if (x != x) return 0;
    if (x <= static_cast<From>(Limits::min())) return Limits::min();
    return x >= static_cast<From>(Limits::max()) ? Limits::max() : static_cast<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

template <Op op, class T>
WEFT_INLINE constexpr bool compare(T a, T b) {
  if constexpr (op == Op::Eq)
    return a == b;
  else if constexpr (op == Op::Ne)
    return a != b;
  else if constexpr (op == Op::Lt)
    return a < b;
  else if constexpr (op == Op::Le)
    return a <= b;
  else
    return static_cast<std::uint64_t>(a) < static_cast<std::uint64_t>(b);
}

template <Op op, class T>
WEFT_INLINE constexpr T integer_operation(T a, T b) {
  using Bits = std::make_unsigned_t<T>;
  using Wide = std::common_type_t<Bits, unsigned>;
  constexpr Wide width = 8 * sizeof(T);
  const Wide x = static_cast<Bits>(a);
  const Wide y = static_cast<Bits>(b);
  if constexpr (op == Op::Add)
    return static_cast<T>(x + y);
  else if constexpr (op == Op::Sub)
    return static_cast<T>(x - y);
  else if constexpr (op == Op::Mul)
    return static_cast<T>(x * y);
  else if constexpr (op == Op::Neg)
    return static_cast<T>(0 - x);
  else if constexpr (op == Op::Abs)
    return a > 0 || std::is_unsigned_v<T> ? a : static_cast<T>(0 - x);
  else if constexpr (op == Op::Min)
    return b < a ? b : a;
  else if constexpr (op == Op::Max)
    return a < b ? b : a;
  else if constexpr (op == Op::And)
    return static_cast<T>(x & y);
  else if constexpr (op == Op::Or)
    return static_cast<T>(x | y);
  else if constexpr (op == Op::Xor)
    return static_cast<T>(x ^ y);
  else if constexpr (op == Op::Not)
    return static_cast<T>(~x);
  else if constexpr (op == Op::Shl)
    return static_cast<T>(y < width ? x << y : 0);
  else if constexpr (op == Op::Shr)
    return static_cast<T>(y < width ? a >> y : a >> (width - 1) >> 1);
  else if constexpr (op == Op::Popcount)
    return static_cast<T>(std::popcount(x));
  else if constexpr (op == Op::Clz)
    return static_cast<T>(std::countl_zero(static_cast<Bits>(a)));
  else if constexpr (op == Op::Ctz)
    return static_cast<T>(std::countr_zero(static_cast<Bits>(a)));
  else if constexpr (op == Op::Div || op == Op::Rem) {
    if (b == 0) return 0;
    if (std::is_signed_v<T> && b == T(-1)) return static_cast<T>(op == Op::Div ? 0 - x : 0);
    return static_cast<T>(op == Op::Div ? a / b : a % b);
  } else
    return 0;
}

template <Op op>
WEFT_INLINE constexpr bool logical_operation(bool a, bool b) {
  if constexpr (op == Op::Not)
    return !a;
  else if constexpr (op == Op::Xor)
    return a != b;
  else if constexpr (op == Op::And || op == Op::Min || op == Op::Mul)
    return a && b;
  else
    return a || b;
}

#define WEFT_ARGUMENTS_1 a
#define WEFT_ARGUMENTS_2 a, b
#define WEFT_LIBRARY_CASE(Name, name, operands, cost) \
  else if constexpr (op == Op::Name) return std::name(WEFT_ARGUMENTS_##operands);

template <Op op, class T>
WEFT_INLINE constexpr T float_operation(T a, T b, T c) {
  if constexpr (op == Op::Add)
    return a + b;
  else if constexpr (op == Op::Sub)
    return a - b;
  else if constexpr (op == Op::Mul)
    return a * b;
  else if constexpr (op == Op::Div)
    return a / b;
  else if constexpr (op == Op::Neg)
    return -a;
  else if constexpr (op == Op::Abs)
    return from_word<T>(to_word(a) & ~sign_bit(type_of<T>));
  else if constexpr (op == Op::Min)
    return b < a || b != b ? b : a;
  else if constexpr (op == Op::Max)
    return a < b || b != b ? b : a;
  else if constexpr (op == Op::Fma)
    return std::fma(a, b, c);
  else if constexpr (op == Op::Rsqrt)
    return 1 / std::sqrt(a);
  WEFT_EXACT_FUNCTIONS(WEFT_LIBRARY_CASE)
  WEFT_LIBRARY_FUNCTIONS(WEFT_LIBRARY_CASE)
  else return 0;
}

#undef WEFT_LIBRARY_CASE

/// Any operation whose operands share a type. Those that it does not take are ignored.
template <Op op, Scalar T>
WEFT_INLINE constexpr auto operation(T a, T b = {}, T c = {}) {
  if constexpr (is_comparison(op))
    return compare<op>(a, b);
  else if constexpr (std::is_same_v<T, bool>)
    return logical_operation<op>(a, b);
  else if constexpr (std::is_integral_v<T>)
    return integer_operation<op>(a, b);
  else
    return float_operation<op>(a, b, c);
}

/// Drops the bits that an integer type does not have.
constexpr Word wrap(Type type, Word w) {
  if (type == Type::Bool) return w & 1;
  const int spare = 64 - 8 * size_of(type);
  const std::uint64_t high = static_cast<std::uint64_t>(w) << spare;
  return is_signed(type) ? static_cast<Word>(high) >> spare : static_cast<Word>(high >> spare);
}

constexpr double to_double(Type type, Word w) {
  return type == Type::F32 ? static_cast<double>(from_word<float>(w)) : from_word<double>(w);
}

constexpr Word convert(Type to, Type from, Word w) {
  if (is_float(from))
    return with_type(to, [&]<class T>(T) { return to_word(convert<T>(to_double(from, w))); });
  if (!is_float(to)) return to == Type::Bool ? (w != 0 ? 1 : 0) : wrap(to, w);
  const auto rounded = [&](auto x) {
    return to == Type::F32 ? to_word(static_cast<float>(x)) : to_word(static_cast<double>(x));
  };
  return from == Type::U64 ? rounded(static_cast<std::uint64_t>(w)) : rounded(w);
}

/// Runs the operations up to `last` on words of the C++ type `T`.
template <Op last, class T>
constexpr Word operate_on(Op op, Word a, Word b, Word c) {
  const T x = from_word<T>(a);
  const T y = from_word<T>(b);
  const T z = from_word<T>(c);
  switch (op) {
#define WEFT_CASE(Name, ...)                                                      \
  case Op::Name:                                                                  \
    if constexpr (Op::Name <= last) return to_word(operation<Op::Name>(x, y, z)); \
    break;
    WEFT_SCALAR_OPS(WEFT_CASE)
#undef WEFT_CASE
    default: break;
  }
  return 0;
}

/// The result, of type `to`, of `op` on words of type `from`. Stopping at an earlier `last` spares
/// the compiler the maths library.
template <Op last = Op::Nextafter>
constexpr Word evaluate(Op op, Type to, Type from, Word a, Word b, Word c) {
  if (op == Op::Select) return a ? b : c;
  if (op == Op::Cast) return convert(to, from, a);
  if (op == Op::Bitcast) return wrap(to, a);
  if (op == Op::FromHalf) return to_word(from_half(from_word<std::uint16_t>(a)));
  if (op == Op::ToHalf) return to_half(from_word<float>(a));
  if (from == Type::F32) return operate_on<last, float>(op, a, b, c);
  if (from == Type::F64) return operate_on<last, double>(op, a, b, c);
  if (op >= Op::Popcount) {
    const int width = 8 * size_of(from);
    const Word bits = wrap(integer_type(size_of(from), false), a);
    const Word count = operate_on<Op::Ctz, std::uint64_t>(op, bits, 0, 0);
    return op == Op::Clz ? count - (64 - width) : count < width ? count : width;
  }
  return wrap(to, from == Type::U64 ? operate_on<Op::Ctz, std::uint64_t>(op, a, b, c)
                                    : operate_on<Op::Ctz, std::int64_t>(op, a, b, c));
}

/// An unsigned integer that sorts as `x` does: NaN last, and both zeros alike.
template <Scalar T>
constexpr auto sort_key(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    constexpr int top = 8 * sizeof(T) - 1;
    const auto bits = __builtin_bit_cast(Bits, x);
    const Bits magnitude = bits << 1 >> 1;
    const Bits negative = 0 - (bits >> top);  // As masks, since a branch would be mispredicted.
    const Bits nan = 0 - ((static_cast<Bits>(highest(type_of<T>)) - magnitude) >> top);
    return ((Bits{1} << top) + (magnitude ^ negative) - negative) | nan;
  } else if constexpr (std::is_signed_v<T>) {
    return static_cast<std::make_unsigned_t<T>>(x ^ std::numeric_limits<T>::min());
  } else {
    return static_cast<std::conditional_t<sizeof(T) == 1, std::uint8_t, T>>(x);
  }
}

/// The word that leaves every other unchanged under the monoid `op`.
constexpr Word neutral(Op op, Type type) {
  switch (op) {
    case Op::Add: return is_float(type) ? sign_bit(type) : 0;
    case Op::Mul: return convert(type, Type::I64, 1);
    case Op::Min: return highest(type);
    case Op::Max: return lowest(type);
    case Op::And: return wrap(type, -1);
    default: return 0;
  }
}

}  // namespace weft::ir
