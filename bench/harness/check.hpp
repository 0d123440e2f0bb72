// Compares an output with its reference.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <span>
#include <type_traits>

#include "harness/data.hpp"

namespace bench {

inline constexpr double worst_error = 1e30;  // The peers' -ffast-math has no infinity.

struct Check {
  std::function<double()> error;
  std::function<void()> spoil;  // Stops a variant from passing on its predecessor's output.
  double tolerance;
};

// max |got - want| / max |want|, or the share of mismatches for exact and integer results.
template <class T, class U>
double error_of(std::span<const T> got, std::span<const U> want, double tolerance) {
  if (got.size() != want.size()) return worst_error;
  double gap = 0, scale = 0, mismatches = 0;
  for (std::size_t i = 0; i < want.size(); ++i) {
    if constexpr (std::is_same_v<T, float>) {
      if ((std::bit_cast<u32>(got[i]) >> 23 & 0xff) == 0xff) return worst_error;  // Not finite.
    } else if constexpr (std::is_same_v<T, double>) {
      if ((std::bit_cast<std::uint64_t>(got[i]) >> 52 & 0x7ff) == 0x7ff) return worst_error;
    }
    gap = std::max(gap, std::abs(double(got[i]) - double(want[i])));
    scale = std::max(scale, std::abs(double(want[i])));
    mismatches += double(got[i]) != double(want[i]);
  }
  return std::is_integral_v<T> || tolerance == 0 ? mismatches / double(want.size()) : gap / scale;
}

template <class T, class U>
Check compare(std::span<T> got, std::span<const U> want, double tolerance) {
  return {[=] { return error_of<T, U>(got, want, tolerance); },
          [=] { std::ranges::fill(got, T(-12345)); }, tolerance};
}

template <class T, class U>
Check expect(Vec<T>& got, const Vec<U>& want, double tolerance) {
  return compare(std::span(got), std::span(want), tolerance);
}

template <class T, class U>
Check expect(T& got, const U& want, double tolerance) {
  return compare(std::span(&got, 1), std::span(&want, 1), tolerance);
}

// For several outputs with one tolerance.
inline Check worst_of(const std::vector<Check>& checks) {
  const auto error = [=] {
    double worst = 0;
    for (const Check& check : checks) worst = std::max(worst, check.error());
    return worst;
  };
  const auto spoil = [=] {
    for (const Check& check : checks) check.spoil();
  };
  return {error, spoil, checks[0].tolerance};
}

// For the structs of problems/, which hold both the reference and the tolerance.
Check expect(auto& got, const auto& problem) {
  return expect(got, problem.want, problem.tolerance);
}

}  // namespace bench
