// Inputs and references of the workloads that are differentiated. See workloads.md.
#pragma once

#include "harness/data.hpp"

namespace bench {

// An objective's value, and its gradient in each parameter, derived by hand.
struct Differentiated {
  double value = 0;
  std::vector<Vec<double>> gradients;
};

// Sizes: n.
struct Lse : Differentiated {
  static constexpr double tolerance = 1e-9;
  explicit Lse(const Sizes& sizes);
  Vec<double> x;
};

// Sizes: points, dimensions, components.
struct Gmm : Differentiated {
  static constexpr double tolerance = 1e-9, m = 0, gamma = 1;
  explicit Gmm(const Sizes& sizes);
  Index n, d, k;
  Vec<double> alpha, mu, q, lower, x;
};

// Sizes: batch, features, hidden units, classes.
struct Mlp : Differentiated {
  static constexpr double tolerance = 1e-3;
  explicit Mlp(const Sizes& sizes);
  Index batch, features, units, classes;
  Vec<float> w1, b1, w2, b2, x;
  Vec<i32> labels;
};

// Sizes: n.
struct NbodyEnergy : Differentiated {
  static constexpr double tolerance = 1e-9, softening = 0.01;
  explicit NbodyEnergy(const Sizes& sizes);
  Index n;
  Vec<double> position, mass;
};

// Sizes: n.
struct LinrecEnergy : Differentiated {
  static constexpr double tolerance = 1e-9;
  explicit LinrecEnergy(const Sizes& sizes);
  Vec<double> a, b;
};

// The terms of the mixture objective that depend on no parameter.
double gmm_constant(Index n, Index d, Index k, double m, double gamma);

}  // namespace bench
