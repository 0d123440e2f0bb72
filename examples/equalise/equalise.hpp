// Histogram equalisation: each level moves to its rank among the samples, which spreads them over
// the whole range. Red, green and blue share one curve, so that greys stay grey.
#pragma once

#include <weft/weft.hpp>

#include <cstdint>

constexpr auto equalise = weft::fn([](auto samples, auto levels) {
  auto counts = weft::reduce_by_index(weft::replicate(levels, 0), weft::plus, samples, 1);
  auto ranks = weft::scan(weft::plus, std::int64_t{0}, counts);

  // The darkest level in use becomes black. A picture of one level has no spread, and is kept.
  auto total = weft::length(samples);
  auto darkest =
      weft::minimum(weft::map([&](auto r) { return weft::select(r > 0, r, total); }, ranks));
  auto spread = total - darkest;
  auto stretch = [&](auto level, auto rank) {
    auto stretched = (weft::max(rank - darkest, 0) * (levels - 1) + spread / 2) / spread;
    return weft::cast<std::uint16_t>(weft::select(spread > 0, stretched, level));
  };
  return weft::gather(weft::map(stretch, weft::iota(levels), ranks), samples);
});
