// What a careful programmer would write with oneTBB and Eigen, built with the peers' flags.

#include <tbb/combinable.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "fields/problems.hpp"
#include "peers/loops.hpp"

namespace bench::fields {
namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Mapped = Eigen::Map<Matrix>;

void for_each_range(Index n, auto body) {
  tbb::parallel_for(Range(0, n, 1024),
                    [&](const Range& range) { body(range.begin(), range.end()); });
}

// The sum of `term` over blocks of rows.
Matrix sum_of_blocks(const Mapped& all, Index rows, Index columns, auto term) {
  tbb::combinable<Matrix> sums([&] { return Matrix(Matrix::Zero(rows, columns)); });
  for_each_index((all.rows() + 511) / 512, [&](Index block) {
    sums.local() +=
        term(all.middleRows(block * 512, std::min<Index>(512, all.rows() - block * 512)));
  });
  return sums.combine([](const Matrix& a, const Matrix& b) { return Matrix(a + b); });
}

float sum_of_nearest(Vec<float>& from, Vec<float>& to) {
  const Index n = std::ssize(from) / 3, m = std::ssize(to) / 3;
  const Matrix planar = Mapped(to.data(), m, 3).transpose();
  Vec<float> nearest(n);
  for_each_index(n, [&](Index i) {
    float least = 1e30f;
    for (Index j = 0; j < m; ++j) {
      float squared = 0;
      for (int k = 0; k < 3; ++k)
        squared += (from[3 * i + k] - planar(k, j)) * (from[3 * i + k] - planar(k, j));
      least = std::min(least, squared);
    }
    nearest[i] = least;
  });
  return std::reduce(nearest.begin(), nearest.end());
}

}  // namespace

void LayerNorm::baseline() {
  for_each_index(rows, [&, m = width](Index i) {
    const float* const row = &x[i * m];
    float mean = 0, spread = 0;
    for (Index j = 0; j < m; ++j) mean += row[j];
    mean /= float(m);
    for (Index j = 0; j < m; ++j) spread += (row[j] - mean) * (row[j] - mean);
    const float scale = 1 / std::sqrt(spread / float(m) + 1e-5f);
    for (Index j = 0; j < m; ++j) out[i * m + j] = (row[j] - mean) * scale * gain[j] + bias[j];
  });
}

void Gelu::baseline() {
  for_each_index(rows, [&, m = width](Index i) {
    for (Index j = 0; j < m; ++j) {
      const float y = x[i * m + j] + bias[j];
      out[i * m + j] = 0.5f * y * (1 + std::erf(y * 0.70710678f));
    }
  });
}

void Attention::baseline() {
  for_each_index(heads, [&](Index head) {
    const auto of = [&](Vec<float>& all) {
      return Mapped(&all[head * length * width], length, width);
    };
    thread_local Matrix scores;
    scores.noalias() = of(q) * of(k).transpose() * scale;
    for (Index i = 0; i < length; ++i) {
      auto row = scores.row(i).array();
      row = (row - row.maxCoeff()).exp();
      row /= row.sum();
    }
    of(out).noalias() = scores * of(v);
  });
}

void Covariance::baseline() {
  const Mapped all(x.data(), rows, width);
  const Matrix mean = sum_of_blocks(all, 1, width,
                                    [&](const auto& block) {
                                      Matrix sum = Matrix::Zero(1, width);
                                      for (Index i = 0; i < block.rows(); ++i) sum += block.row(i);
                                      return sum;
                                    }) /
                      float(rows);
  Mapped(out.data(), width, width) = sum_of_blocks(all, width, width,
                                                   [&](const auto& block) {
                                                     const Matrix centred =
                                                         block.rowwise() - mean.row(0);
                                                     return Matrix(centred.transpose() * centred);
                                                   }) /
                                     float(rows);
}

void Drawdown::baseline() {
  for_each_index(assets, [&, m = days](Index i) {
    float level = 0, peak = 0, worst = 0;
    for (Index j = 0; j < m; ++j) {
      level += returns[i * m + j];
      peak = std::max(peak, level);
      worst = std::max(worst, peak - level);
    }
    out[i] = worst;
  });
}

void UnitVectors::baseline() {
  for_each_range(n, [&](Index begin, Index end) {
    const float* __restrict p = x.data();
    float* __restrict unit = out.data();
    for (Index i = begin; i < end; ++i) {
      const float a = p[3 * i], b = p[3 * i + 1], c = p[3 * i + 2];
      const float scale = 1 / std::sqrt(a * a + b * b + c * c);
      for (int k = 0; k < 3; ++k) unit[3 * i + k] = p[3 * i + k] * scale;
    }
  });
}

void SmallProducts::baseline() {
  for_each_index(n, [&](Index t) {
    const float* __restrict left = &a[t * side * side];
    const float* __restrict right = &b[t * side * side];
    float* __restrict product = &out[t * side * side];
    for (Index i = 0; i < side; ++i)
      for (Index j = 0; j < side; ++j) {
        float sum = 0;
        for (Index k = 0; k < side; ++k) sum += left[i * side + k] * right[k * side + j];
        product[i * side + j] = sum;
      }
  });
}

void Chamfer::baseline() { out[0] = sum_of_nearest(a, b) + sum_of_nearest(b, a); }

void Grey::baseline() {
  for_each_range(height * width, [&](Index begin, Index end) {
    const u8* __restrict p = x.data();
    u8* __restrict grey = out.data();
    for (Index i = begin; i < end; ++i)
      grey[i] = u8((77 * p[3 * i] + 150 * p[3 * i + 1] + 29 * p[3 * i + 2]) >> 8);
  });
}

void ColourBlur::baseline() {
  for_each_index(height - 2, [&, pitch = width * 3](Index i) {
    const float* __restrict p = &x[i * pitch];
    float* __restrict row = &out[i * (pitch - 6)];
    for (Index j = 0; j < pitch - 6; ++j) {
      float sum = 0;
      for (Index a = 0; a < 3; ++a)
        for (Index b = 0; b < 3; ++b) sum += p[a * pitch + j + 3 * b];
      row[j] = sum * (1.f / 9);
    }
  });
}

void Life::baseline() {
  const u8* now = x.data();
  for (int step = steps; step > 0; --step) {
    u8* const next = step % 2 ? out.data() : spare.data();
    for_each_index(height, [now, next, h = height, m = width](Index i) {
      const Index w = m;
      const u8 *up = now + (i + h - 1) % h * w, *own = now + i * w, *down = now + (i + 1) % h * w;
      u8* __restrict row = next + i * w;
      const auto cell = [&](Index left, Index j, Index right) {
        const auto around = u8(up[left] + up[j] + up[right] + own[left] + own[right] + down[left] +
                               down[j] + down[right]);
        row[j] = u8(int{around == 3} | (int{around == 2} & int{own[j] == 1}));
      };
      cell(w - 1, 0, 1);
      for (Index j = 1; j < w - 1; ++j) cell(j - 1, j, j + 1);
      cell(w - 2, w - 1, 0);
    });
    now = next;
  }
}

Vec<i32> PageRank::starts(const Vec<i32>& lengths) {
  Vec<i32> found(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), found.begin() + 1);
  return found;
}

void PageRank::baseline() {
  std::ranges::fill(out, 1.f);
  for (int step = 0; step < steps; ++step) {
    for_each_range(n, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) shares[i] = out[i] / float(degrees[i]);
    });
    for_each_index(n, [&](Index i) {
      float sum = 0;
      for (i32 k = offsets[i]; k < offsets[i + 1]; ++k) sum += shares[sources[k]];
      out[i] = 0.15f + 0.85f * sum;
    });
  }
}

}  // namespace bench::fields
