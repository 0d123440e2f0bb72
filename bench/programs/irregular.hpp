// The workloads whose elements take unequal work.
#pragma once

#include <weft/weft.hpp>

#include <tuple>

#include "problems/irregular.hpp"

namespace bench::programs {

constexpr auto mandelbrot = weft::fn([](auto n) {
  auto pitch = 3.f / weft::cast<float>(n);
  return weft::tabulate(n, n, [&](auto i, auto j) {
    auto cx = pitch * weft::cast<float>(j) - 2.f, cy = pitch * weft::cast<float>(i) - 1.5f;
    auto inside = [](auto orbit) {
      auto [x, y, count] = orbit;
      return count < Mandelbrot::escape_limit && x * x + y * y <= 4.f;
    };
    auto advance = [&](auto orbit) {
      auto [x, y, count] = orbit;
      return std::tuple(x * x - y * y + cx, 2.f * x * y + cy, count + 1);
    };
    return std::get<2>(weft::loop_while(std::tuple(0.f, 0.f, 0), inside, advance));
  });
});

constexpr auto spmv = weft::fn([](auto offsets, auto columns, auto values, auto x) {
  auto products = values * weft::gather(x, columns);
  return weft::map([](auto row) { return weft::sum(row); }, weft::segments(offsets, products));
});

}  // namespace bench::programs
