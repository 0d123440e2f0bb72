// Tiled transposition and parallel sorts.

#include <tbb/parallel_sort.h>
#include <Eigen/Dense>

#include <algorithm>
#include <array>
#include <bit>
#include <execution>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "harness/suite.hpp"
#include "peers/loops.hpp"
#include "problems/reorder.hpp"

namespace bench {
namespace {

// Going through a local tile keeps power-of-two strides from thrashing the cache.
template <Index Tile>
void transpose_tile(const float* in, Index in_stride, float* out, Index out_stride) {
  alignas(64) float tile[Tile][Tile];
  for (Index i = 0; i < Tile; ++i)
    for (Index j = 0; j < Tile; ++j) tile[i][j] = in[i * in_stride + j];
  for (Index j = 0; j < Tile; ++j)
    for (Index i = 0; i < Tile; ++i) out[j * out_stride + i] = tile[i][j];
}

Row transpose(const Sizes& sizes) {
  const Transpose problem(sizes);
  const Index n = problem.n;
  const auto& x = problem.x;
  Vec<float> got(n * n);
  const auto tiled = [&]<Index Tile>(std::integral_constant<Index, Tile>) {
    return Variant{"tiles of " + std::to_string(Tile), [&] {
                     for_each_index(n / Tile, [&](Index band) {
                       for (Index i = 0, j = band * Tile; i < n; i += Tile)
                         transpose_tile<Tile>(&x[i * n + j], n, &got[j * n + i], n);
                     });
                   }};
  };
  const auto eigen = [&] {
    const Eigen::Map<const Eigen::MatrixXf> in(x.data(), n, n);
    Eigen::Map<Eigen::MatrixXf> out(got.data(), n, n);
    for_each_index(n / 64, [&](Index band) {
      for (Index i = 0, j = band * 64; i < n; i += 64)
        out.block<64, 64>(i, j) = in.block<64, 64>(j, i).transpose();
    });
  };
  return measure(expect(got, problem), {tiled(std::integral_constant<Index, 16>()),
                                        tiled(std::integral_constant<Index, 64>()),
                                        {"Eigen blocks", eigen}});
}

Row permute(const Sizes& sizes) {
  const Permute problem(sizes);
  const Index n0 = problem.n0, n1 = problem.n1, n2 = problem.n2, n3 = problem.n3;
  const auto& x = problem.x;
  Vec<float> got(x.size());
  const auto tiled = [&]<Index Tile>(std::integral_constant<Index, Tile>) {
    return Variant{"tiles of " + std::to_string(Tile), [&] {
                     for_each_index(n0 * n2, [&](Index plane) {
                       const Index i = plane / n2, k = plane % n2;
                       const float* in = &x[(i * n1 * n2 + k) * n3];
                       float* out = &got[(k * n0 + i) * n3 * n1];
                       for (Index j = 0; j < n1; j += Tile)
                         for (Index m = 0; m < n3; m += Tile)
                           transpose_tile<Tile>(in + j * n2 * n3 + m, n2 * n3, out + m * n1 + j,
                                                n1);
                     });
                   }};
  };
  return measure(expect(got, problem), {tiled(std::integral_constant<Index, 16>()),
                                        tiled(std::integral_constant<Index, 64>())});
}

// One stable counting pass over the byte at `shift` of the order-preserving key.
void radix_pass(const Vec<float>& in, Vec<float>& out, int shift) {
  const auto digit = [shift](float v) {
    const i32 bits = std::bit_cast<i32>(v);
    return (u32(bits) ^ (u32(bits >> 31) | 0x80000000u)) >> shift & 0xff;
  };
  std::vector<std::array<u32, 256>> starts(thread_count());
  for_each_share(in.size(), [&](Index t, Index begin, Index end) {
    std::array<u32, 256> counts{};
    for (Index i = begin; i < end; ++i) ++counts[digit(in[i])];
    starts[t] = counts;
  });
  for (u32 d = 0, total = 0; d < 256; ++d)
    for (auto& own : starts) total += std::exchange(own[d], total);
  for_each_share(in.size(), [&](Index t, Index begin, Index end) {
    auto next = starts[t];
    for (Index i = begin; i < end; ++i) out[next[digit(in[i])]++] = in[i];
  });
}

Row sort(const Sizes& sizes) {
  const Sort problem(sizes);
  const Index n = problem.n;
  const auto& x = problem.x;
  Vec<float> got(n), spare(n);
  const auto radix = [&] {
    radix_pass(x, spare, 0);
    radix_pass(spare, got, 8);
    radix_pass(got, spare, 16);
    radix_pass(spare, got, 24);
  };
  const auto quick = [&] {
    std::ranges::copy(x, got.begin());
    tbb::parallel_sort(got);
  };
  const auto standard = [&] {
    std::ranges::copy(x, got.begin());
    std::sort(std::execution::par_unseq, got.begin(), got.end());
  };
  return measure(
      expect(got, problem),
      {{"hand-written radix", radix}, {"parallel_sort", quick}, {"par_unseq", standard}});
}

const Registration registration("cpp",
                                {{"transpose", transpose}, {"permute", permute}, {"sort", sort}});

}  // namespace
}  // namespace bench
