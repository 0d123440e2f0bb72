// A Newton step on the cost of a clustering moves each centre to the mean of its points, as Lloyd's
// algorithm does. The points are dense at first, then rows of a sparse matrix.
#include <iostream>
#include <vector>
#include <weft/weft.hpp>

#include "example.hpp"

// The Hessian is diagonal, so one tangent of ones through the gradient gives all of it.
constexpr auto newton_step(auto cost, auto centres) {
  auto [slope, curvature] = weft::jvp(weft::grad(cost), centres, 1);
  return centres - slope / curvature;
}

constexpr auto dense_step = weft::fn([](auto start, auto points) {
  auto cost = [&](auto centres) {
    auto to_nearest = [&](auto point) {
      return weft::minimum(weft::map(
          [&](auto centre) { return weft::dot(centre - point, centre - point); }, centres));
    };
    return weft::sum(weft::map(to_nearest, points));
  };
  return newton_step(cost, start);
});

// A point's own squared length is the same for every centre, and is left out.
constexpr auto sparse_step = weft::fn([](auto start, auto offsets, auto columns, auto values) {
  auto cost = [&](auto centres) {
    auto lengths = weft::sum(centres * centres, weft::axis<1>);
    auto to_nearest = [&](auto at, auto entries) {
      auto distance = [&](auto centre, auto length) {
        return length - 2 * weft::dot(weft::gather(centre, at), entries);
      };
      return weft::minimum(weft::map(distance, centres, lengths));
    };
    return weft::sum(
        weft::map(to_nearest, weft::segments(offsets, columns), weft::segments(offsets, values)));
  };
  return newton_step(cost, start);
});

constexpr int n = 2000, d = 20, k = 4;

std::vector<double> means_of_clusters(const std::vector<double>& points) {
  std::vector<double> means(k * d), members(k);
  for (int i = 0; i < n; ++i) {
    std::vector<double> distances(k);
    for (int at = 0; at < k * d; ++at)
      distances[at / d] += std::pow(points[i * d + at % d] - points[at], 2);
    const auto nearest = std::ranges::min_element(distances) - distances.begin();
    ++members[nearest];
    for (int j = 0; j < d; ++j) means[nearest * d + j] += points[i * d + j];
  }
  for (int at = 0; at < k * d; ++at) means[at] /= members[at / d];
  return means;
}

int main() {
  std::vector<double> points = example::random_numbers(n * d, -3.0, 1.0), values;
  std::vector<int> offsets{0}, columns;
  for (int at = 0; at < n * d; ++at) {
    points[at] = std::max(points[at], 0.0);
    if (points[at] > 0) {
      columns.push_back(at % d);
      values.push_back(points[at]);
    }
    if (at % d == d - 1) offsets.push_back(static_cast<int>(values.size()));
  }

  const auto start = weft::view(points.data(), k, d);  // The first k points.
  const auto dense = dense_step(start, weft::view(points.data(), n, d));
  const auto sparse = sparse_step(start, offsets, columns, values);
  std::cout << "The first coordinate moves from " << start(0, 0) << " to " << dense(0, 0) << '\n';

  const std::vector<double> means = means_of_clusters(points);
  example::check(dense, means, 1e-12);
  example::check(sparse, means, 1e-12);
}
