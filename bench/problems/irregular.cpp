#include "problems/irregular.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bench {

Mandelbrot::Mandelbrot(const Sizes& sizes) : n(sizes[0]), want(n * n) {
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      const double cx = double(3 * j) / double(n) - 2, cy = double(3 * i) / double(n) - 1.5;
      i32& count = want[i * n + j];
      for (double x = 0, y = 0; count < escape_limit && x * x + y * y <= 4; ++count)
        y = 2 * std::exchange(x, x * x - y * y + cx) * y + cy;
    }
  }
}

Spmv::Spmv(const Sizes& sizes) : n(sizes[0]), offsets{0}, x(normal(n, 4)), want(n) {
  for (double u : open_unit(n))
    offsets.push_back(offsets.back() + i32(std::min(5.5 * std::pow(u, -2.0 / 3), double(n) / 16)));
  columns = integers(offsets.back(), 0, i32(n - 1));
  values = normal(offsets.back());
  for (Index i = 0; i < n; ++i)
    for (Index k = offsets[i]; k < offsets[i + 1]; ++k)
      want[i] += double(values[k]) * x[columns[k]];
}

}  // namespace bench
