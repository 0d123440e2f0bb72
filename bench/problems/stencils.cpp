#include "problems/stencils.hpp"

#include <algorithm>

namespace bench {

Convolve::Convolve(const Sizes& sizes) : n(sizes[0]), x(normal(n)), w(normal(taps, 4)), want(n) {
  for (Index i = 0; i < n; ++i) want[i] = guarded(i);
}

double Convolve::guarded(Index i) const {
  double total = 0;
  for (Index j = 0; j < taps; ++j)
    if (const Index at = i + half - j; 0 <= at && at < n) total += double(w[j]) * x[at];
  return total;
}

Stencil::Stencil(const Sizes& sizes)
    : n(sizes[0]), start(normal(n * n)), want(start.begin(), start.end()) {
  Vec<double> next(n * n);
  const auto cell = [&](Index i, Index j) {
    return want[std::clamp<Index>(i, 0, n - 1) * n + std::clamp<Index>(j, 0, n - 1)];
  };
  for (int step = 0; step < steps; ++step, want.swap(next))
    for (Index i = 0; i < n; ++i)
      for (Index j = 0; j < n; ++j)
        next[i * n + j] =
            0.2 * (cell(i, j) + cell(i - 1, j) + cell(i + 1, j) + cell(i, j - 1) + cell(i, j + 1));
}

}  // namespace bench
