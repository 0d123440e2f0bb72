#include "problems/rows.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace bench {

Normalise::Normalise(const Sizes& sizes)
    : rows(sizes[0]), columns(sizes[1]), x(normal(rows * columns)), want(x.size()) {
  for (Index at = 0; at < std::ssize(x); at += columns) {
    const auto [low, high] = std::ranges::minmax(std::span(&x[at], columns));
    for (Index j = at; j < at + columns; ++j) want[j] = (double(x[j]) - low) / (double(high) - low);
  }
}

Softmax::Softmax(const Sizes& sizes) : n(sizes[0]), x(normal(n * n)), want(n * n) {
  for (Index at = 0; at < n * n; at += n) {
    double total = 0;
    for (Index j = at; j < at + n; ++j) total += want[j] = std::exp(double(x[j]));
    for (Index j = at; j < at + n; ++j) want[j] /= total;
  }
}

Kmeans::Kmeans(const Sizes& sizes)
    : n(sizes[0]),
      points(normal(n * d)),
      centres(points.begin(), points.begin() + k * d),
      want(k * d) {
  std::array<double, k> members{};
  for (Index i = 0; i < n; ++i) {
    std::array<double, k> distance{};
    for (i32 j = 0; j < k; ++j)
      for (i32 a = 0; a < d; ++a)
        distance[j] += std::pow(double(points[i * d + a]) - centres[j * d + a], 2);
    const Index nearest = std::ranges::min_element(distance) - distance.begin();
    ++members[nearest];
    for (i32 a = 0; a < d; ++a) want[nearest * d + a] += points[i * d + a];
  }
  for (i32 at = 0; at < k * d; ++at) want[at] /= std::max(members[at / d], 1.0);
}

}  // namespace bench
