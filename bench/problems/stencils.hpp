// Inputs and references of the workloads that combine neighbouring elements. See workloads.md.
#pragma once

#include "harness/data.hpp"

namespace bench {

// Sizes: n.
struct Convolve {
  static constexpr Index taps = 31, half = taps / 2;
  static constexpr double tolerance = 1e-5;
  explicit Convolve(const Sizes& sizes);
  Index n;
  Vec<float> x, w;
  Vec<double> want;

  // Element i of the result, in double and with every index checked.
  double guarded(Index i) const;
};

// Sizes: n, for an n by n grid.
struct Stencil {
  static constexpr int steps = 50;
  static constexpr double tolerance = 1e-4;
  explicit Stencil(const Sizes& sizes);
  Index n;
  Vec<float> start;
  Vec<double> want;
};

}  // namespace bench
