// The workloads that combine neighbouring elements.
#pragma once

#include <weft/weft.hpp>

namespace bench::programs {

constexpr auto convolve = weft::fn([](auto xs, auto weights) {
  auto n = weft::length(xs);
  auto taps = weft::length(weights);
  return weft::tabulate(n, [&](auto i) {
    return weft::sum(weft::tabulate(taps, [&](auto j) {
      auto at = i + taps / 2 - j;
      return weights[j] * weft::select(at >= 0 && at < n, xs[at], 0.f);
    }));
  });
});

constexpr auto stencil = weft::fn([](auto start, auto steps) {
  return weft::loop(steps, start, [](auto /*step*/, auto u) {
    auto rows = weft::extent(u, 0);
    auto columns = weft::extent(u, 1);
    return weft::tabulate(rows, columns, [&](auto i, auto j) {
      auto up = u(weft::max(i - 1, 0), j), down = u(weft::min(i + 1, rows - 1), j);
      auto left = u(i, weft::max(j - 1, 0)), right = u(i, weft::min(j + 1, columns - 1));
      return 0.2f * (u(i, j) + up + down + left + right);
    });
  });
});

}  // namespace bench::programs
