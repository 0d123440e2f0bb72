#pragma once

#include <cstdint>

// Conversions between float and the bits of an IEEE half.
namespace weft::ir {

constexpr float from_half(std::uint16_t bits) {
  const std::uint32_t sign = (bits & 0x8000U) << 16;
  const std::uint32_t rest = bits & 0x7fffU;
  const std::uint32_t quiet = rest > 0x7c00 ? 0x400000 : 0;
  const std::uint32_t magnitude =
      rest < 0x400    ? __builtin_bit_cast(std::uint32_t, static_cast<float>(rest) * 0x1p-24F)
      : rest < 0x7c00 ? (rest << 13) + ((127 - 15) << 23)
                      : rest << 13 | 0x7f800000 | quiet;
  return __builtin_bit_cast(float, sign | magnitude);
}

constexpr std::uint16_t to_half(float x) {
  const auto bits = __builtin_bit_cast(std::uint32_t, x);
  const std::uint32_t rest = bits & 0x7fffffff;
  std::uint32_t magnitude = 0x7c00;
  if (rest > 0x7f800000)
    magnitude = 0x7e00 | (rest >> 13 & 0x3ff);
  else if (rest < 0x38800000)  // Beside 0.5, a float has the spacing of subnormal halves.
    magnitude = __builtin_bit_cast(std::uint32_t, __builtin_bit_cast(float, rest) + 0.5F) & 0x7ff;
  else if (rest < 0x47800000)
    magnitude = (rest - ((127 - 15) << 23) + 0xfff + (rest >> 13 & 1)) >> 13;
  return static_cast<std::uint16_t>((bits >> 16 & 0x8000) | magnitude);
}

}  // namespace weft::ir
