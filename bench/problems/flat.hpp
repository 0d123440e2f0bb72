// Inputs and references of the workloads that make one pass over a vector. See workloads.md.
#pragma once

#include "harness/data.hpp"

namespace bench {

// Sizes: n.
struct Sumsq {
  static constexpr double tolerance = 1e-3;
  explicit Sumsq(const Sizes& sizes);
  Index n;
  Vec<float> x;
  double want = 0;
};

// Sizes: n.
struct Prefix {
  static constexpr double tolerance = 0;
  explicit Prefix(const Sizes& sizes);
  Index n;
  Vec<i32> x, want;
};

// Sizes: n.
struct FilterMap {
  static constexpr double tolerance = 1e-6;
  explicit FilterMap(const Sizes& sizes);
  Index n;
  Vec<float> x;
  Vec<double> want;
};

// Sizes: n, bins.
struct Histogram {
  static constexpr double tolerance = 0;
  explicit Histogram(const Sizes& sizes);
  Index n, bins;
  Vec<i32> keys, want;
};

// Sizes: n.
struct Mss {
  static constexpr double tolerance = 0;
  explicit Mss(const Sizes& sizes);
  Index n;
  Vec<i32> x;
  std::int64_t want = 0;
};

// Sizes: n.
struct Linrec {
  static constexpr double tolerance = 1e-5;
  explicit Linrec(const Sizes& sizes);
  Index n;
  Vec<float> a, b;
  Vec<double> want;
};

// Sizes: n.
struct BlackScholes {
  static constexpr double spot = 100, strike = 105, rate = 0.05, volatility = 0.2, expiry = 1;
  static constexpr double tolerance = 1e-3;
  explicit BlackScholes(const Sizes& sizes);
  Index n;
  Vec<float> z;
  double want = 0;
};

}  // namespace bench
