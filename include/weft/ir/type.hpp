#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

namespace weft::ir {

/// The type of a scalar or of an array's elements. Statements and regions have the type `None`.
enum class Type : std::uint8_t { None, Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64 };

constexpr bool is_float(Type t) { return t >= Type::F32; }
constexpr bool is_signed(Type t) { return t >= Type::I8 && t <= Type::I64; }
constexpr bool is_unsigned(Type t) { return t >= Type::U8 && t <= Type::U64; }
constexpr bool is_integer(Type t) { return t >= Type::I8 && t <= Type::U64; }

inline constexpr int type_sizes[] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8};
inline constexpr const char* type_names[] = {"none", "bool", "i8",  "i16", "i32", "i64",
                                             "u8",   "u16",  "u32", "u64", "f32", "f64"};

constexpr int size_of(Type t) { return type_sizes[static_cast<int>(t)]; }
constexpr const char* name_of(Type t) { return type_names[static_cast<int>(t)]; }

constexpr Type integer_type(int bytes, bool with_sign) {
  const int narrowest = static_cast<int>(with_sign ? Type::I8 : Type::U8);
  return static_cast<Type>(narrowest + std::countr_zero(static_cast<unsigned>(bytes)));
}

template <class T>
concept Scalar = std::is_arithmetic_v<T> && sizeof(T) <= 8;

template <Scalar T>
inline constexpr Type type_of = std::is_same_v<T, bool>     ? Type::Bool
                                : std::is_same_v<T, float>  ? Type::F32
                                : std::is_same_v<T, double> ? Type::F64
                                                            : integer_type(sizeof(T), T(-1) < T(0));

/// Calls `f` with a zero of the C++ type that `type` names.
template <class F>
constexpr decltype(auto) with_type(Type type, F&& f) {
  switch (type) {
    case Type::Bool: return f(bool{});
    case Type::I8: return f(std::int8_t{});
    case Type::I16: return f(std::int16_t{});
    case Type::I32: return f(std::int32_t{});
    case Type::U8: return f(std::uint8_t{});
    case Type::U16: return f(std::uint16_t{});
    case Type::U32: return f(std::uint32_t{});
    case Type::U64: return f(std::uint64_t{});
    case Type::F32: return f(float{});
    case Type::F64: return f(double{});
    default: return f(std::int64_t{});
  }
}

/// Any scalar in 64 bits: an integer extended as its sign demands, or a float's bits.
using Word = std::int64_t;

template <Scalar T>
constexpr Word to_word(T x) {
  if constexpr (std::is_same_v<T, float>)
    return __builtin_bit_cast(std::uint32_t, x);
  else if constexpr (std::is_same_v<T, double>)
    return __builtin_bit_cast(Word, x);
  else
    return static_cast<Word>(x);
}

template <Scalar T>
constexpr T from_word(Word w) {
  if constexpr (std::is_same_v<T, float>)
    return __builtin_bit_cast(float, static_cast<std::uint32_t>(w));
  else if constexpr (std::is_same_v<T, double>)
    return __builtin_bit_cast(double, w);
  else
    return static_cast<T>(w);
}

/// The greatest value of a type: infinity for floats.
constexpr Word highest(Type t) {
  if (t == Type::Bool) return 1;
  if (is_float(t)) return t == Type::F32 ? 0x7f800000 : 0x7ff0000000000000;
  return static_cast<Word>(~std::uint64_t{0} >> (64 - 8 * size_of(t) + (is_signed(t) ? 1 : 0)));
}

constexpr Word sign_bit(Type t) {
  return static_cast<Word>(std::uint64_t{1} << (8 * size_of(t) - 1));
}

/// The least value of a type: minus infinity for floats.
constexpr Word lowest(Type t) {
  if (is_float(t)) return highest(t) | sign_bit(t);
  return is_signed(t) ? ~highest(t) : 0;
}

}  // namespace weft::ir
