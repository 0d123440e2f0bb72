// The workloads that reduce each row of a matrix.
#pragma once

#include <weft/weft.hpp>

namespace bench::programs {

constexpr auto normalise = weft::fn([](auto rows) {
  auto rescale = [](auto row) {
    auto low = weft::minimum(row);
    return (row - low) / (weft::maximum(row) - low);
  };
  return weft::map(rescale, rows);
});

constexpr auto softmax = weft::fn([](auto rows) {
  auto shares = [](auto row) {
    auto weights = weft::exp(row - weft::maximum(row));
    return weights / weft::sum(weights);
  };
  return weft::map(shares, rows);
});

// One step: each centre moves to the mean of the points nearest to it.
constexpr auto kmeans = weft::fn([](auto points, auto centres) {
  auto nearest_centre = [&](auto point) {
    auto squared_distance = [&](auto centre) {
      auto offset = point - centre;
      return weft::dot(offset, offset);
    };
    return weft::argmin(weft::map(squared_distance, centres));
  };
  auto nearest = weft::map(nearest_centre, points);

  auto k = weft::length(centres);
  auto origin = weft::replicate(weft::extent(centres, 1), 0.f);
  auto sums = weft::reduce_by_index(weft::replicate(k, origin), weft::plus, nearest, points);
  auto counts = weft::reduce_by_index(weft::replicate(k, 0), weft::plus, nearest, 1);
  auto mean = [](auto sum, auto count) { return sum / weft::cast<float>(weft::max(count, 1)); };
  return weft::map(mean, sums, counts);
});

}  // namespace bench::programs
