// Reductions within each row, as vectorised loops and with Eigen.

#include <tbb/enumerable_thread_specific.h>
#include <Eigen/Dense>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "harness/suite.hpp"
#include "peers/loops.hpp"
#include "problems/rows.hpp"

namespace bench {
namespace {

using Line = Eigen::Map<Eigen::ArrayXf>;
using ConstLine = Eigen::Map<const Eigen::ArrayXf>;

// The width is a template parameter, as it would be for a user who knows it to be 16.
template <Index Columns>
Row normalise_rows(const Sizes& sizes) {
  const Normalise problem(sizes);
  const Index rows = problem.rows;
  const auto& x = problem.x;
  Vec<float> got(x.size());
  const auto loops = [&] {
    for_each_index(rows, [&](Index i) {
      const float* __restrict in = &x[i * Columns];
      float* __restrict out = &got[i * Columns];
      float low = in[0], high = in[0];
      for (Index j = 0; j < Columns; ++j) {
        low = std::fmin(low, in[j]);
        high = std::fmax(high, in[j]);
      }
      for (Index j = 0; j < Columns; ++j) out[j] = (in[j] - low) / (high - low);
    });
  };
  const auto eigen = [&] {
    for_each_index(rows, [&](Index i) {
      const ConstLine in(&x[i * Columns], Columns);
      const float low = in.minCoeff(), high = in.maxCoeff();
      Line(&got[i * Columns], Columns) = (in - low) * (1 / (high - low));
    });
  };
  return measure(expect(got, problem), {{"loops", loops}, {"Eigen", eigen}});
}

Row normalise(const Sizes& sizes) {
  switch (sizes[1]) {
    case 16: return normalise_rows<16>(sizes);
    case 4096: return normalise_rows<4096>(sizes);
    case 1 << 14: return normalise_rows<1 << 14>(sizes);
    case 1 << 22: return normalise_rows<1 << 22>(sizes);
    default: throw std::invalid_argument("the peer is not compiled for this width");
  }
}

Row softmax(const Sizes& sizes) {
  const Softmax problem(sizes);
  const Index n = problem.n;
  const auto& x = problem.x;
  Vec<float> got(n * n);
  const auto loops = [&] {
    for_each_index(n, [&](Index i) {
      const float* __restrict in = &x[i * n];
      float* __restrict out = &got[i * n];
      float high = in[0], total = 0;
      for (Index j = 0; j < n; ++j) high = std::fmax(high, in[j]);
      for (Index j = 0; j < n; ++j) total += out[j] = std::exp(in[j] - high);
      for (Index j = 0; j < n; ++j) out[j] /= total;
    });
  };
  const auto eigen = [&] {
    for_each_index(n, [&](Index i) {
      const ConstLine in(&x[i * n], n);
      Line out(&got[i * n], n);
      out = (in - in.maxCoeff()).exp();
      out *= 1 / out.sum();
    });
  };
  return measure(expect(got, problem), {{"loops", loops}, {"Eigen", eigen}});
}

Row kmeans(const Sizes& sizes) {
  const Kmeans problem(sizes);
  constexpr i32 d = Kmeans::d, k = Kmeans::k;
  const Index n = problem.n;
  const auto &points = problem.points, &centres = problem.centres;
  struct alignas(64) Totals {
    float sums[k][d];
    i32 sizes[k];
  };
  Vec<float> got(k * d);
  // The nearest centre minimises |c|^2 / 2 - p.c; each SIMD lane follows one point.
  const auto loops = [&] {
    constexpr i32 lanes = 64;
    float half_norms[k]{};
    for (i32 at = 0; at < k * d; ++at) half_norms[at / d] += centres[at] * centres[at] / 2;
    tbb::enumerable_thread_specific<Totals> totals(Totals{});
    tbb::parallel_for(Range(0, n / lanes), [&](const Range& strips) {
      Totals& own = totals.local();
      for (Index strip = strips.begin(); strip < strips.end(); ++strip) {
        const float* p = &points[strip * lanes * d];
        alignas(64) float by_axis[d][lanes], least[lanes];
        alignas(64) i32 nearest[lanes]{};
        for (i32 i = 0; i < lanes; ++i)
          for (i32 a = 0; a < d; ++a) by_axis[a][i] = p[i * d + a];
        std::ranges::fill(least, std::numeric_limits<float>::max());
        for (i32 j = 0; j < k; ++j)
          for (i32 i = 0; i < lanes; ++i) {
            float score = half_norms[j];
            for (i32 a = 0; a < d; ++a) score -= by_axis[a][i] * centres[j * d + a];
            nearest[i] = score < least[i] ? j : nearest[i];
            least[i] = std::min(least[i], score);
          }
        for (i32 i = 0; i < lanes; ++i) {
          ++own.sizes[nearest[i]];
          Eigen::Array<float, d, 1>::Map(own.sums[nearest[i]]) +=
              Eigen::Array<float, d, 1>::Map(p + i * d);
        }
      }
    });
    for (i32 at = 0; at < k * d; ++at) {
      float sum = 0;
      i32 size = 0;
      for (const Totals& own : totals) {
        sum += own.sums[at / d][at % d];
        size += own.sizes[at / d];
      }
      got[at] = sum / float(std::max(size, 1));
    }
  };
  return measure(expect(got, problem), {{"lanes", loops}});
}

const Registration registration("cpp", {{"normalise", normalise},
                                        {"softmax", softmax},
                                        {"kmeans", kmeans}});

}  // namespace
}  // namespace bench
