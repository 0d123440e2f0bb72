#pragma once

#include <weft/weft.hpp>

#include <tuple>
#include <vector>

// Greedy distance-2 colouring of a symmetric pattern: sequential, and in place.
constexpr auto colour(auto offsets, auto neighbours) {
  auto n = weft::length(offsets) - 1;
  auto each_neighbour = [&](auto node, auto start, auto step) {
    return weft::loop(offsets[node + 1] - offsets[node], start, [&](auto k, auto state) {
      return step(neighbours[offsets[node] + k], state);
    });
  };
  // A node with no colour yet has the colour n. taken[c] is the last node that could not have c.
  auto start = std::tuple(weft::replicate(n, n), weft::replicate(n + 1, n));
  return std::get<0>(weft::loop(n, start, [&](auto node, auto state) {
    auto colours = std::get<0>(state);
    auto taken = each_neighbour(node, std::get<1>(state), [&](auto near, auto so_far) {
      return each_neighbour(near, so_far, [&](auto far, auto marks) {
        return weft::update(marks, colours[far], node);
      });
    });
    auto free = weft::loop_while(
        std::int64_t{0}, [&](auto c) { return taken[c] == node; }, [](auto c) { return c + 1; });
    return std::tuple(weft::update(colours, node, free), taken);
  }));
}

// A ring in which each node has two neighbours on either side.
struct Ring {
  std::vector<int> offsets{0};
  std::vector<int> neighbours;

  explicit Ring(int n) {
    for (int node = 0; node < n; ++node) {
      for (int step = -2; step <= 2; ++step) neighbours.push_back((node + step + n) % n);
      offsets.push_back(static_cast<int>(neighbours.size()));
    }
  }
};
