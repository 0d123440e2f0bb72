// Inputs: sizes and shapes that cross the back ends' boundaries, and seeded data to fill them.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

namespace support {

using Index = std::int64_t;
using Ints = std::vector<int>;
using Longs = std::vector<std::int64_t>;
using Floats = std::vector<float>;
using Doubles = std::vector<double>;

inline constexpr float inf = std::numeric_limits<float>::infinity();
inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

// Empty, either side of one SIMD pack, past one GPU block, and many chunks with a ragged tail.
inline constexpr std::array<Index, 7> sizes{0, 1, 15, 17, 257, 5000, 300007};

struct Shape {
  Index rows;
  Index columns;
};

// Degenerate, small, tall, square and wide: a nest is scheduled differently for each.
inline constexpr std::array<Shape, 9> shapes{
    {{0, 4}, {4, 0}, {1, 1}, {3, 5}, {17, 33}, {20011, 3}, {5000, 16}, {257, 257}, {3, 100003}}};

// The vector of element(0), ..., element(n - 1), computed in that order by a plain loop.
auto tabulated(Index n, auto element) {
  std::vector<decltype(element(n))> result;
  result.reserve(n);
  for (Index i = 0; i < n; ++i) result.push_back(element(i));
  return result;
}

// The same for a matrix, in row-major order.
auto tabulated(Index rows, Index columns, auto element) {
  return tabulated(rows * columns, [&](Index k) { return element(k / columns, k % columns); });
}

// Both bounds are included. The standard distributions differ between libraries; the engine does
// not.
template <class T = int>
std::vector<T> random_integers(Index n, Index low, Index high, std::uint64_t seed = 1) {
  std::mt19937_64 engine(seed);
  const auto span = static_cast<std::uint64_t>(high - low) + 1;
  return tabulated(
      n, [&](Index) { return static_cast<T>(low + static_cast<Index>(engine() % span)); });
}

template <class T = float>
std::vector<T> random_reals(Index n, double low, double high, std::uint64_t seed = 1) {
  std::mt19937_64 engine(seed);
  return tabulated(n, [&](Index) {
    return static_cast<T>(low + (high - low) * 0x1p-53 * static_cast<double>(engine() >> 11));
  });
}

}  // namespace support
