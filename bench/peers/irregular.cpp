// Loops of unequal length, both scalar and arranged for SIMD.

#include <algorithm>
#include <utility>

#include "harness/suite.hpp"
#include "peers/loops.hpp"
#include "problems/irregular.hpp"

namespace bench {
namespace {

constexpr i32 escape_limit = Mandelbrot::escape_limit;

void escape_counts(Index n, Vec<i32>& out) {
  for_each_index(n, [&](Index i) {
    for (Index j = 0; j < n; ++j) {
      const float cx = float(3 * j) / float(n) - 2, cy = float(3 * i) / float(n) - 1.5f;
      i32 count = 0;
      for (float x = 0, y = 0; count < escape_limit && x * x + y * y <= 4; ++count)
        y = 2 * std::exchange(x, x * x - y * y + cx) * y + cy;
      out[i * n + j] = count;
    }
  });
}

Row mandelbrot(const Sizes& sizes) {
  const Mandelbrot problem(sizes);
  const Index n = problem.n;
  Vec<i32> got(n * n);
  // Advances a strip of pixels in step, so that the inner loop vectorises.
  const auto strips = [&] {
    constexpr i32 lanes = 64;
    for_each_index(n, [&](Index i) {
      const float cy = 3.0f * float(i) / float(n) - 1.5f;
      for (i32 j = 0; j < n; j += lanes) {
        alignas(64) float cx[lanes], x[lanes]{}, y[lanes]{};
        alignas(64) i32 counts[lanes]{};
        for (i32 k = 0; k < lanes; ++k) cx[k] = 3.0f * float(j + k) / float(n) - 2;
        for (i32 step = 0, alive = 1; alive && step < escape_limit; ++step) {
          alive = 0;
          for (i32 k = 0; k < lanes; ++k) {
            const float u = x[k], v = y[k], next_u = u * u - v * v + cx[k], next_v = 2 * u * v + cy;
            const bool inside = u * u + v * v <= 4;
            x[k] = inside ? next_u : 4;  // Parks an escaped orbit outside, short of overflow.
            y[k] = inside ? next_v : 4;
            counts[k] += inside;
            alive |= inside;
          }
        }
        std::ranges::copy(counts, &got[i * n + j]);
      }
    });
  };
  return measure(expect(got, problem),
                 {{"lanes", strips}, {"per pixel", [&] { escape_counts(n, got); }}});
}

Row spmv(const Sizes& sizes) {
  const Spmv problem(sizes);
  const Index n = problem.n;
  const auto &offsets = problem.offsets, &columns = problem.columns;
  const auto &values = problem.values, &x = problem.x;
  Vec<float> got(n);
  const auto vectorised = [&] {
    for_each_index(n, [&](Index i) {
      float total = 0;
      for (Index k = offsets[i]; k < offsets[i + 1]; ++k) total += values[k] * x[columns[k]];
      got[i] = total;
    });
  };
  const auto scalar = [&] {
    for_each_index(n, [&](Index i) {
      const Index begin = offsets[i], end = offsets[i + 1];
      float total = 0;
#pragma omp simd simdlen(1) reduction(+ : total)
      for (Index k = begin; k < end; ++k) total += values[k] * x[columns[k]];
      got[i] = total;
    });
  };
  return measure(expect(got, problem), {{"vectorised rows", vectorised}, {"scalar rows", scalar}});
}

const Registration registration("cpp", {{"mandelbrot", mandelbrot}, {"spmv", spmv}});

}  // namespace
}  // namespace bench
