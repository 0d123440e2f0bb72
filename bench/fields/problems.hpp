// Programs from other fields, at sizes that are no powers of two. Each has its inputs, room for its
// result, and a plain C++ baseline that fills it. `shrink` divides the first size.
#pragma once

#include "harness/data.hpp"

namespace bench::fields {

using u8 = std::uint8_t;

inline Vec<u8> bytes(Index n, i32 most) {
  const Vec<i32> wide = integers(n, 0, most);
  return {wide.begin(), wide.end()};
}

struct LayerNorm {
  Index shrink, rows = 20011 / shrink, width = 300;
  Vec<float> x = normal(rows * width), gain = normal(width, 2), bias = normal(width, 3), out = x;
  void baseline();
};

struct Gelu {
  Index shrink, rows = 1201 / shrink, width = 3001;
  Vec<float> x = normal(rows * width), bias = normal(width, 2), out = x;
  void baseline();
};

struct Attention {
  Index shrink, length = 509 / shrink, heads = 6, width = 48;
  Vec<float> q = normal(heads * length * width), k = normal(std::ssize(q), 2),
             v = normal(std::ssize(q), 3), out = q;
  static constexpr float scale = 0.144f;
  void baseline();
};

struct Covariance {
  Index shrink, rows = 50021 / shrink, width = 61;
  Vec<float> x = normal(rows * width), out = Vec<float>(width * width);
  void baseline();
};

struct Drawdown {
  Index shrink, assets = 5003 / shrink, days = 1259;
  Vec<float> returns = normal(assets * days), out = Vec<float>(assets);
  void baseline();
};

struct UnitVectors {
  Index shrink, n = 2000003 / shrink;
  Vec<float> x = normal(n * 3), out = x;
  void baseline();
};

struct SmallProducts {
  Index shrink, n = 20011 / shrink;
  static constexpr Index side = 7;  // Only the baseline knows this as it is compiled.
  Vec<float> a = normal(n * side * side), b = normal(n * side * side, 2), out = a;
  void baseline();
};

struct Chamfer {
  Index shrink, n = 4001 / shrink, m = 6007;
  Vec<float> a = normal(n * 3), b = normal(m * 3, 2), out = Vec<float>(1);
  void baseline();
};

struct Grey {
  Index shrink, height = 2161 / shrink, width = 3841;
  Vec<u8> x = bytes(height * width * 3, 255), out = Vec<u8>(height * width);
  void baseline();
};

struct ColourBlur {
  Index shrink, height = 1081 / shrink, width = 1921;
  Vec<float> x = normal(height * width * 3), out = Vec<float>((height - 2) * (width - 2) * 3);
  void baseline();
};

struct Life {
  Index shrink, height = 1501 / shrink, width = 2003;
  static constexpr int steps = 10;
  Vec<u8> x = bytes(height * width, 1), spare = x, out = x;
  void baseline();
};

struct PageRank {
  Index shrink, n = 500009 / shrink;
  static constexpr int steps = 5;
  Vec<i32> degrees = integers(n, 1, 24), offsets = starts(degrees),
           sources = integers(offsets.back(), 0, i32(n - 1));
  Vec<float> shares = Vec<float>(n), out = shares;
  static Vec<i32> starts(const Vec<i32>& lengths);
  void baseline();
};

}  // namespace bench::fields
