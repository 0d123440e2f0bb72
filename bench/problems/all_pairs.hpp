// Inputs and references of the workloads where each result sums over a whole input axis. See
// workloads.md.
#pragma once

#include "harness/data.hpp"

namespace bench {

// Sizes: n.
struct Dft {
  static constexpr double tolerance = 1e-4;
  explicit Dft(const Sizes& sizes);
  Index n;
  Vec<float> re, im;
  Vec<double> want;  // The real parts, then the imaginary parts.
};

// Sizes: n, for n by n matrices.
struct Matmul {
  static constexpr double tolerance = 1e-5;
  explicit Matmul(const Sizes& sizes);
  Index n;
  Vec<float> a, b;
  Vec<double> want;
};

// Sizes: n.
struct Nbody {
  static constexpr double softening = 0.01;
  static constexpr double tolerance = 1e-4;
  explicit Nbody(const Sizes& sizes);
  Index n;
  Vec<float> position, mass;
  Vec<double> want;
};

}  // namespace bench
