// Neighbourhood sums, with the edges peeled off so that the interior vectorises.

#include <algorithm>
#include <array>

#include "harness/suite.hpp"
#include "peers/loops.hpp"
#include "problems/stencils.hpp"

namespace bench {
namespace {

Row convolve(const Sizes& sizes) {
  const Convolve problem(sizes);
  constexpr Index taps = Convolve::taps, half = Convolve::half;
  const Index n = problem.n;
  const auto &x = problem.x, &w = problem.w;
  Vec<float> got(n);
  const auto loops = [&] {
    tbb::parallel_for(Range(half, n - half, block), [&](const Range& r) {
      std::array<float, taps> weights;
      std::ranges::copy(w, weights.begin());
      const float* in = x.data();
      float* out = got.data();
      const Index begin = r.begin(), end = r.end();
#pragma omp simd
      for (Index i = begin; i < end; ++i) {
        float total = 0;
#pragma GCC unroll 31
        for (Index j = 0; j < taps; ++j) total += weights[j] * in[i + half - j];
        out[i] = total;
      }
    });
    for (Index i = 0; i < half; ++i) {
      got[i] = float(problem.guarded(i));
      got[n - 1 - i] = float(problem.guarded(n - 1 - i));
    }
  };
  return measure(expect(got, problem), {{"unrolled taps", loops}});
}

Row stencil(const Sizes& sizes) {
  const Stencil problem(sizes);
  const Index n = problem.n;
  const auto& start = problem.start;
  Vec<float> got(n * n), spare(n * n);
  const auto loops = [&] {
    const float* u = start.data();
    for (int left = Stencil::steps - 1; left >= 0; --left) {
      float* target = left % 2 ? spare.data() : got.data();
      for_each_share(n, [=](Index, Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
          const float *mid = u + i * n, *up = i ? mid - n : mid, *down = i < n - 1 ? mid + n : mid;
          float* __restrict out = target + i * n;
          const auto update = [&](Index west, Index j, Index east) {
            out[j] = 0.2f * (mid[j] + up[j] + down[j] + mid[west] + mid[east]);
          };
          update(0, 0, 1);
          for (Index j = 1; j < n - 1; ++j) update(j - 1, j, j + 1);
          update(n - 2, n - 1, n - 1);
        }
      });
      u = target;
    }
  };
  return measure(expect(got, problem), {{"loops", loops}});
}

const Registration registration("cpp", {{"convolve", convolve}, {"stencil", stencil}});

}  // namespace
}  // namespace bench
