// Breadth-first search: the distance from one vertex to every other, a whole frontier at a time.
#include <algorithm>
#include <iostream>
#include <numeric>
#include <queue>
#include <tuple>
#include <vector>
#include <weft/weft.hpp>

#include "example.hpp"

constexpr int unreached = -1;

constexpr auto distances_from = weft::fn([](auto source, auto offsets, auto targets) {
  auto neighbours = weft::segments(offsets, targets);
  auto vertices = weft::iota(weft::length(neighbours));

  auto frontier_remains = [](auto state) {
    auto [distances, depth] = state;
    return weft::any(distances == depth);
  };
  auto expand_frontier = [&](auto state) {
    auto distances = std::get<0>(state);
    auto depth = std::get<1>(state);
    auto frontier = weft::filter([&](auto v) { return distances[v] == depth; }, vertices);
    auto adjacent = weft::flat_map([&](auto v) { return neighbours[v]; }, frontier);
    auto found = weft::filter([&](auto v) { return distances[v] == unreached; }, adjacent);
    return std::tuple{weft::scatter(distances, found, depth + 1), depth + 1};
  };

  auto start = std::tuple{weft::select(vertices == source, 0, unreached), 0};
  return std::get<0>(weft::loop_while(start, frontier_remains, expand_frontier));
});

int main() {
  constexpr int vertices = 100'000, source = 0;
  auto degrees = example::random_numbers(vertices, 0, 6);
  degrees[source] = 10;
  std::vector<int> offsets(vertices + 1);
  std::partial_sum(degrees.begin(), degrees.end(), offsets.begin() + 1);
  const auto targets = example::random_numbers(offsets.back(), 0, vertices - 1);

  const weft::Array<int> distances = distances_from(source, offsets, targets);
  std::cout << "The farthest vertex is " << std::ranges::max(distances) << " edges away, and "
            << std::ranges::count(distances, unreached) << " cannot be reached\n";

  std::vector<int> expected(vertices, unreached);
  expected[source] = 0;
  for (std::queue<int> queue({source}); !queue.empty(); queue.pop()) {
    const int v = queue.front();
    for (int edge = offsets[v]; edge < offsets[v + 1]; ++edge) {
      if (expected[targets[edge]] != unreached) continue;
      expected[targets[edge]] = expected[v] + 1;
      queue.push(targets[edge]);
    }
  }
  example::check(distances, expected);
}
