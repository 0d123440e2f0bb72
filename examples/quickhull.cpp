// The convex hull by quickhull. Instead of recursing, each round splits every edge of the hull at
// once, at the farthest point outside it. Coordinates are integers, so the geometry is exact.
#include <algorithm>
#include <cstdint>
#include <iostream>
#include <tuple>
#include <vector>
#include <weft/weft.hpp>

#include "example.hpp"

// How far p is to the right of the line from a to b, times their distance. Points are indices.
constexpr auto rightness(const auto& xs, const auto& ys, auto a, auto b, auto p) {
  return (xs[p] - xs[a]) * (ys[b] - ys[a]) - (ys[p] - ys[a]) * (xs[b] - xs[a]);
}

// Gives the indices of the corners, anticlockwise from the leftmost.
constexpr auto convex_hull = weft::fn([](auto xs, auto ys) {
  auto height = [&](auto hull, auto edge, auto p) {
    return rightness(xs, ys, hull[edge], hull[(edge + 1) % weft::length(hull)], p);
  };

  // Each point is outside its edge, outside the next one, or inside the hull and done with.
  auto keep_outsiders = [&](auto hull, auto edges, auto points) {
    auto place = [&](auto edge, auto p) {
      auto facing = weft::select(height(hull, edge, p) > 0, edge, edge + 1);
      return std::tuple{facing, height(hull, facing, p), p};
    };
    auto is_outside = [](auto placed) { return std::get<1>(placed) > 0; };
    return std::tuple{hull, weft::filter(is_outside, weft::map(place, edges, points))};
  };

  auto split_edges = [&](auto state) {
    auto [hull, outsiders] = state;
    auto [edges, heights, points] = weft::unzip(outsiders);

    auto higher = [](auto a, auto b) {
      return weft::select(std::get<0>(b) > std::get<0>(a), b, a);
    };
    auto none = weft::replicate(weft::length(hull), std::tuple{0, -1});
    auto farthest = std::get<1>(
        weft::unzip(weft::reduce_by_index(none, higher, edges, weft::zip(heights, points))));

    auto interleaved = weft::flatten(weft::transpose(weft::array(hull, farthest)));
    auto new_hull = weft::filter([](auto p) { return p >= 0; }, interleaved);
    auto new_edges = weft::exclusive_scan(weft::plus, std::int64_t{0}, 1 + (farthest >= 0));
    return keep_outsiders(new_hull, weft::gather(new_edges, edges), points);
  };

  auto n = weft::length(xs);
  auto ends = weft::array(weft::argmin(xs), weft::argmax(xs));
  auto start = keep_outsiders(ends, weft::replicate(n, std::int64_t{0}), weft::iota(n));
  auto outsiders_remain = [](auto state) { return weft::length(std::get<1>(state)) > 0; };
  return std::get<0>(weft::loop_while(start, outsiders_remain, split_edges));
});

// Walks round the hull, always to the point that has no other on its right.
std::vector<std::int64_t> gift_wrap(const std::vector<std::int64_t>& xs,
                                    const std::vector<std::int64_t>& ys) {
  std::vector<std::int64_t> hull;
  std::int64_t corner = std::ranges::min_element(xs) - xs.begin();
  do {
    hull.push_back(corner);
    corner = (corner + 1) % std::ssize(xs);
    for (std::int64_t p = 0; p < std::ssize(xs); ++p) {
      if (rightness(xs, ys, hull.back(), corner, p) > 0) corner = p;
    }
  } while (corner != hull.front());
  return hull;
}

int main() {
  constexpr int count = 100'000;
  const auto xs = example::random_numbers<std::int64_t>(count, 0, 1'000'000'000);
  const auto ys = example::random_numbers<std::int64_t>(count, 0, 1'000'000'000);

  const weft::Array<std::int64_t> hull = convex_hull(xs, ys);
  std::cout << "The hull of " << count << " points has " << hull.size() << " corners\n";

  example::check(hull, gift_wrap(xs, ys));
}
