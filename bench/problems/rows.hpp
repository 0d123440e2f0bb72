// Inputs and references of the workloads that reduce each row of a matrix. See workloads.md.
#pragma once

#include "harness/data.hpp"

namespace bench {

// Sizes: rows, columns.
struct Normalise {
  static constexpr double tolerance = 1e-5;
  explicit Normalise(const Sizes& sizes);
  Index rows, columns;
  Vec<float> x;
  Vec<double> want;
};

// Sizes: n, for an n by n matrix.
struct Softmax {
  static constexpr double tolerance = 1e-5;
  explicit Softmax(const Sizes& sizes);
  Index n;
  Vec<float> x;
  Vec<double> want;
};

// Sizes: n, the number of points.
struct Kmeans {
  static constexpr i32 d = 16, k = 64;
  static constexpr double tolerance = 5e-3;
  explicit Kmeans(const Sizes& sizes);
  Index n;
  Vec<float> points, centres;
  Vec<double> want;
};

}  // namespace bench
