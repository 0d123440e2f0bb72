// An operator that is associative but does not commute, so that any swap of operands shows in the
// result.
#pragma once

#include <cstdint>
#include <tuple>

namespace support {

inline constexpr std::int64_t affine_modulus = 1'000'003;

// The function x -> scale * x + shift.
using Affine = std::tuple<std::int64_t, std::int64_t>;
inline constexpr Affine affine_identity{1, 0};

// Applies `first`, then `second`. Takes plain and symbolic pairs alike.
inline constexpr auto compose = [](auto first, auto second) {
  auto [a, b] = first;
  auto [c, d] = second;
  return std::tuple{a * c % affine_modulus, (b * c + d) % affine_modulus};
};

}  // namespace support
