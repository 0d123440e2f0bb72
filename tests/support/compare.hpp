// Comparisons of arrays for use in CHECK. A failure names the first element that differs.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <ostream>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/data.hpp"

namespace support {

// True, or the reason why not.
struct Verdict {
  std::string complaint;

  explicit operator bool() const { return complaint.empty(); }
  friend std::ostream& operator<<(std::ostream& out, const Verdict& verdict) {
    return out << (verdict ? "as expected" : verdict.complaint);
  }
};

Verdict complain(const auto&... parts) {
  std::ostringstream text;
  text.precision(17);
  (text << ... << parts);
  return {text.str()};
}

template <class Array>
using element_of = std::remove_cvref_t<decltype(*std::declval<const Array&>().data())>;

template <class Array, class E>
Verdict compare(const Array& actual, const std::vector<E>& expected, auto agree) {
  if (std::cmp_not_equal(actual.size(), expected.size())) {
    return complain("has ", actual.size(), " elements, expected ", expected.size());
  }
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const auto got = actual.data()[i];
    const E wanted = expected[i];
    if (!agree(got, wanted)) return complain("element ", i, " is ", +got, ", expected ", +wanted);
  }
  return {};
}

// Equal element by element, in row-major order. NaN equals NaN.
template <class Array, class E = element_of<Array>>
Verdict same(const Array& actual, const std::vector<E>& expected) {
  return support::compare(actual, expected, [](auto got, E wanted) {
    if constexpr (std::is_integral_v<decltype(got)> && std::is_integral_v<E>) {
      return std::cmp_equal(+got, +wanted);
    } else {
      return static_cast<double>(got) == static_cast<double>(wanted) ||
             (std::isnan(got) && std::isnan(wanted));
    }
  });
}

// The same, with the extent of every axis.
template <class Array, class E = element_of<Array>>
Verdict same(const Array& actual, const Longs& extents, const std::vector<E>& expected) {
  for (int axis = 0; axis < std::ssize(extents); ++axis) {
    if (actual.extent(axis) != extents[axis]) {
      return complain("axis ", axis, " has extent ", actual.extent(axis), ", expected ",
                      extents[axis]);
    }
  }
  return same(actual, expected);
}

// The tolerance is absolute below 1 and relative above.
template <class Array, class E = double>
Verdict close_to(const Array& actual, const std::vector<E>& expected, double tolerance) {
  return support::compare(actual, expected, [&](double got, double wanted) {
    return std::abs(got - wanted) <= tolerance * std::max(1.0, std::abs(wanted));
  });
}

// Within `ulps` units in the last place of the exact values. Infinities and NaN must match.
template <class Array>
Verdict within_ulps(const Array& actual, const std::vector<long double>& exact, int ulps) {
  using T = element_of<Array>;
  return support::compare(actual, exact, [&](T got, long double wanted) {
    const T rounded = static_cast<T>(wanted);
    if (std::isnan(rounded)) return std::isnan(got);
    if (std::isinf(rounded)) return got == rounded;
    const T ulp =
        std::nextafter(std::abs(rounded), std::numeric_limits<T>::infinity()) - std::abs(rounded);
    return std::abs(got - wanted) <= static_cast<long double>(ulps) * ulp;
  });
}

template <class Array>
Verdict same_bits(const Array& actual, const Array& expected) {
  using T = element_of<Array>;
  return support::compare(
      actual, std::vector<T>(expected.begin(), expected.end()),
      [](T got, T wanted) { return std::memcmp(&got, &wanted, sizeof(T)) == 0; });
}

// Whether the type of `x`, without const or reference, is `T`.
template <class T, class X>
constexpr bool has_type(const X&) {
  return std::is_same_v<X, T>;
}

}  // namespace support
