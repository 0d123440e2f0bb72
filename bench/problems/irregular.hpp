// Inputs and references of the workloads whose elements take unequal work. See workloads.md.
#pragma once

#include "harness/data.hpp"

namespace bench {

// Sizes: n, for an n by n picture.
struct Mandelbrot {
  static constexpr i32 escape_limit = 255;
  static constexpr double tolerance = 5e-3;
  explicit Mandelbrot(const Sizes& sizes);
  Index n;
  Vec<i32> want;
};

// Sizes: n, for an n by n matrix.
struct Spmv {
  static constexpr double tolerance = 1e-4;
  explicit Spmv(const Sizes& sizes);
  Index n;
  Vec<i32> offsets, columns;
  Vec<float> values, x;
  Vec<double> want;
};

}  // namespace bench
