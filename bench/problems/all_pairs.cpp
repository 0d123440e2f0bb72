#include "problems/all_pairs.hpp"

#include <cmath>
#include <complex>
#include <numbers>

namespace bench {

Dft::Dft(const Sizes& sizes) : n(sizes[0]), re(normal(n)), im(normal(n, 4)), want(2 * n) {
  for (Index k = 0; k < n; ++k) {
    std::complex<double> total;
    for (Index j = 0; j < n; ++j)
      total += std::complex<double>(re[j], im[j]) *
               std::polar(1.0, -2 * std::numbers::pi * double(j * k % n) / double(n));
    want[k] = total.real();
    want[n + k] = total.imag();
  }
}

Matmul::Matmul(const Sizes& sizes)
    : n(sizes[0]), a(normal(n * n)), b(normal(n * n, 4)), want(n * n) {
  for (Index i = 0; i < n; ++i)
    for (Index k = 0; k < n; ++k)
      for (Index j = 0; j < n; ++j) want[i * n + j] += double(a[i * n + k]) * b[k * n + j];
}

Nbody::Nbody(const Sizes& sizes)
    : n(sizes[0]), position(normal(3 * n)), mass(open_unit(n)), want(3 * n) {
  const float *x = &position[0], *y = &position[n], *z = &position[2 * n];
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      const double dx = double(x[j]) - x[i], dy = double(y[j]) - y[i], dz = double(z[j]) - z[i];
      const double squared = dx * dx + dy * dy + dz * dz + softening;
      const double weight = mass[j] / std::sqrt(squared * squared * squared);
      want[i] += weight * dx;
      want[n + i] += weight * dy;
      want[2 * n + i] += weight * dz;
    }
  }
}

}  // namespace bench
