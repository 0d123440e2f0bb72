// The problems of fields/problems.hpp, written the natural way.
#pragma once

#include <weft/weft.hpp>

#include "fields/problems.hpp"

namespace bench::fields {

using namespace weft;

constexpr auto layer_norm = fn([](auto rows, auto gain, auto bias) {
  return map(
      [&](auto row) {
        auto centred = row - sum(row) / length(row);
        return centred * rsqrt(sum(centred * centred) / length(row) + 1e-5f) * gain + bias;
      },
      rows);
});

constexpr auto gelu = fn([](auto rows, auto bias) {
  return map(
      [&](auto row) {
        auto y = row + bias;
        return 0.5f * y * (1 + erf(y * 0.70710678f));
      },
      rows);
});

constexpr auto attention = fn([](auto queries, auto keys, auto values) {
  auto softmax = [](auto row) {
    auto weights = exp(row - maximum(row));
    return weights / sum(weights);
  };
  auto head = [&](auto q, auto k, auto v) {
    return matmul(map(softmax, matmul(q, transpose(k)) * Attention::scale), v);
  };
  return map(head, queries, keys, values);
});

constexpr auto covariance = fn([](auto rows) {
  auto mean = sum(rows, axis<0>) / length(rows);
  auto centred = map([&](auto row) { return row - mean; }, rows);
  return matmul(transpose(centred), centred) / length(rows);
});

constexpr auto drawdown = fn([](auto assets) {
  return map(
      [](auto returns) {
        auto level = scan(plus, 0.f, returns);
        return maximum(scan(max, 0.f, level) - level);
      },
      assets);
});

constexpr auto unit_vectors =
    fn([](auto points) { return map([](auto p) { return p / sqrt(dot(p, p)); }, points); });

constexpr auto small_products =
    fn([](auto as, auto bs) { return map([](auto a, auto b) { return matmul(a, b); }, as, bs); });

constexpr auto chamfer = fn([](auto as, auto bs) {
  auto squared =
      map([&](auto a) { return map([&](auto b) { return dot(a - b, a - b); }, bs); }, as);
  return sum(minimum(squared, axis<1>)) + sum(minimum(squared, axis<0>));
});

constexpr auto grey = fn([](auto picture) {
  auto brightness = [](auto p) { return cast<u8>((77 * p[0] + 150 * p[1] + 29 * p[2]) >> 8); };
  return map([&](auto row) { return map(brightness, row); }, picture);
});

constexpr auto colour_blur = fn([](auto picture) {
  return tabulate(
      extent(picture, 0) - 2, extent(picture, 1) - 2, extent(picture, 2),
      [&](auto i, auto j, auto c) {
        return sum(tabulate(3, 3, [&](auto a, auto b) { return picture(i + a, j + b, c); })) *
               (1.f / 9);
      });
});

constexpr auto life = fn([](auto start) {
  return loop(Life::steps, start, [](auto /*step*/, auto board) {
    auto h = extent(board, 0), w = extent(board, 1);
    return tabulate(h, w, [&](auto i, auto j) {
      auto at = [&](int down, int right) { return board((i + down + h) % h, (j + right + w) % w); };
      auto around = at(-1, -1) + at(-1, 0) + at(-1, 1) + at(0, -1) + at(0, 1) + at(1, -1) +
                    at(1, 0) + at(1, 1);
      return cast<u8>(around == 3 || (around == 2 && board(i, j) == 1));
    });
  });
});

constexpr auto page_rank = fn([](auto offsets, auto sources, auto degrees) {
  return loop(PageRank::steps, replicate(length(degrees), 1.f), [&](auto /*step*/, auto ranks) {
    auto shares = ranks / degrees;
    return map([&](auto links) { return 0.15f + 0.85f * sum(gather(shares, links)); },
               segments(offsets, sources));
  });
});

}  // namespace bench::fields
