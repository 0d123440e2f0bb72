// Sums over a whole axis for each result, as vectorised loops and with Eigen.

#include <Eigen/Dense>

#include <cmath>
#include <numbers>

#include "harness/suite.hpp"
#include "peers/loops.hpp"
#include "problems/all_pairs.hpp"

namespace bench {
namespace {

Row dft(const Sizes& sizes) {
  const Dft problem(sizes);
  const auto n = i32(problem.n);
  const auto &re = problem.re, &im = problem.im;
  Vec<float> got(2 * n);
  const auto loops = [&] {
    constexpr float pi = std::numbers::pi_v<float>;
    for_each_index(n, [&](Index row) {
      const auto k = i32(row);
      float real = 0, imaginary = 0;
      for (i32 j = 0; j < n; ++j) {
        const float angle = float(j * k & (n - 1)) * (-2 * pi / float(n));
        // GCC would merge sin(angle) and cos(angle) into a sincos that it cannot vectorise.
        const float sin = std::sin(angle), cos = std::sin(angle + pi / 2);
        real += cos * re[j] - sin * im[j];
        imaginary += sin * re[j] + cos * im[j];
      }
      got[k] = real;
      got[n + k] = imaginary;
    });
  };
  return measure(expect(got, problem), {{"loops", loops}});
}

Row matmul(const Sizes& sizes) {
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Matmul problem(sizes);
  const Index n = problem.n;
  const auto &a = problem.a, &b = problem.b;
  Vec<float> got(n * n);
  const auto eigen = [&] {
    for_each_share(n, [&](Index, Index begin, Index end) {
      Matrix::Map(&got[begin * n], end - begin, n).noalias() =
          Matrix::Map(&a[begin * n], end - begin, n) * Matrix::Map(b.data(), n, n);
    });
  };
  return measure(expect(got, problem), {{"Eigen", eigen}});
}

void accelerations(const Vec<float>& position, const Vec<float>& mass, Vec<float>& out) {
  const Index n = mass.size();
  const float *x = &position[0], *y = &position[n], *z = &position[2 * n];
  for_each_index(n, [&](Index i) {
    float ax = 0, ay = 0, az = 0;
    for (Index j = 0; j < n; ++j) {
      const float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      const float squared = dx * dx + dy * dy + dz * dz + float(Nbody::softening);
      const float weight = mass[j] / std::sqrt(squared * squared * squared);
      ax += weight * dx;
      ay += weight * dy;
      az += weight * dz;
    }
    out[i] = ax;
    out[n + i] = ay;
    out[2 * n + i] = az;
  });
}

Row nbody(const Sizes& sizes) {
  const Nbody problem(sizes);
  const Index n = problem.n;
  const auto &position = problem.position, &mass = problem.mass;
  Vec<float> got(3 * n);
  return measure(expect(got, problem), {{"loops", [&] { accelerations(position, mass, got); }}});
}

const Registration registration("cpp", {{"dft", dft}, {"matmul", matmul}, {"nbody", nbody}});

}  // namespace
}  // namespace bench
