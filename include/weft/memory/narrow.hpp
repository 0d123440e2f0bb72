#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/ir/half.hpp>

// Floats of 16 bits. They are for storage: anything computed from them is a float.
namespace weft {
namespace memory {

enum class Encoding : std::uint8_t { Plain, Half, Brain };

template <Encoding Kind>
struct NarrowFloat {
  static constexpr Encoding encoding = Kind;

  std::uint16_t bits;

  NarrowFloat() = default;
  /// Rounds to the nearest, and at a tie to even.
  constexpr NarrowFloat(float x) : bits(encode(x)) {}  // NOLINT(google-explicit-constructor)
  template <class T>
    requires std::is_arithmetic_v<T>
  constexpr NarrowFloat(T x)  // NOLINT(google-explicit-constructor)
      : NarrowFloat(static_cast<float>(x)) {}

  constexpr operator float() const {  // NOLINT(google-explicit-constructor)
    if constexpr (Kind == Encoding::Half) return ir::from_half(bits);
    return __builtin_bit_cast(float, std::uint32_t{bits} << 16);
  }

 private:
  static constexpr std::uint16_t encode(float x) {
    if constexpr (Kind == Encoding::Half) return ir::to_half(x);
    const auto wide = __builtin_bit_cast(std::uint32_t, x);
    return static_cast<std::uint16_t>(
        (x != x ? wide | 0x400000 : wide + 0x7fff + (wide >> 16 & 1)) >> 16);
  }
};

template <class T>
concept Narrow = std::same_as<T, NarrowFloat<T::encoding>>;

/// The type in which an element is computed.
template <class T>
using Computed = std::conditional_t<Narrow<T>, float, T>;

}  // namespace memory

/// IEEE binary16: 11 bits of precision, up to 65504.
using half = memory::NarrowFloat<memory::Encoding::Half>;
/// The upper half of a float: 8 bits of precision, and the same range.
using bfloat16 = memory::NarrowFloat<memory::Encoding::Brain>;

}  // namespace weft
