// Inputs and references of the workloads that only move elements. See workloads.md.
#pragma once

#include "harness/data.hpp"

namespace bench {

// Sizes: n, for an n by n matrix.
struct Transpose {
  static constexpr double tolerance = 0;
  explicit Transpose(const Sizes& sizes);
  Index n;
  Vec<float> x, want;
};

// Sizes: n0, n1, n2, n3.
struct Permute {
  static constexpr double tolerance = 0;
  explicit Permute(const Sizes& sizes);
  Index n0, n1, n2, n3;
  Vec<float> x, want;
};

// Sizes: n.
struct Sort {
  static constexpr double tolerance = 0;
  explicit Sort(const Sizes& sizes);
  Index n;
  Vec<float> x;
  Vec<double> want;
};

}  // namespace bench
