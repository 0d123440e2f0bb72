// Checks and times the nested programs on a GPU.

#include "gpu/device.hpp"
#include "problems/rows.hpp"
#include "problems/stencils.hpp"
#include "programs/all_pairs.hpp"
#include "programs/irregular.hpp"
#include "programs/rows.hpp"
#include "programs/stencils.hpp"

namespace bench {
namespace {

using Matrix = weft::DeviceArray<float, 2>;

Row normalise(const Sizes& sizes) {
  const Normalise problem(sizes);
  const Matrix x = uploaded(problem.x, problem.rows, problem.columns);
  Matrix got = x;
  return measure_gpu(expect_on_device(got, problem), 8 * x.size(),
                     [&] { programs::normalise.into(got)(x); });
}

Row softmax(const Sizes& sizes) {
  const Softmax problem(sizes);
  const Matrix x = uploaded(problem.x, problem.n, problem.n);
  Matrix got = x;
  return measure_gpu(expect_on_device(got, problem), 8 * x.size(),
                     [&] { programs::softmax.into(got)(x); });
}

Row kmeans(const Sizes& sizes) {
  const Kmeans problem(sizes);
  const Matrix points = uploaded(problem.points, problem.n, Kmeans::d);
  const Matrix centres = uploaded(problem.centres, Kmeans::k, Kmeans::d);
  Matrix got = centres;
  return measure_gpu(expect_on_device(got, problem), 0,
                     [&] { programs::kmeans.into(got)(points, centres); });
}

Row dft(const Sizes& sizes) {
  const Dft problem(sizes);
  const auto re = uploaded(problem.re), im = uploaded(problem.im);
  Matrix got(gpu(), 2, problem.n);
  return measure_gpu(expect_on_device(got, problem), 0,
                     [&] { programs::dft.into(got[0], got[1])(re, im); });
}

Row matmul(const Sizes& sizes) {
  const Matmul problem(sizes);
  const Matrix a = uploaded(problem.a, problem.n, problem.n),
               b = uploaded(problem.b, problem.n, problem.n);
  Matrix got = a;
  return measure_gpu(expect_on_device(got, problem), 0, [&] { programs::matmul.into(got)(a, b); });
}

Row nbody(const Sizes& sizes) {
  const Nbody problem(sizes);
  const Matrix position = uploaded(problem.position, 3, problem.n);
  const auto mass = uploaded(problem.mass);
  Matrix got = position;
  return measure_gpu(expect_on_device(got, problem), 0,
                     [&] { programs::nbody.into(got[0], got[1], got[2])(position, mass); });
}

Row convolve(const Sizes& sizes) {
  const Convolve problem(sizes);
  const auto x = uploaded(problem.x), w = uploaded(problem.w);
  auto got = x;
  return measure_gpu(expect_on_device(got, problem), 8 * x.size(),
                     [&] { programs::convolve.into(got)(x, w); });
}

Row stencil(const Sizes& sizes) {
  const Stencil problem(sizes);
  const Matrix start = uploaded(problem.start, problem.n, problem.n);
  Matrix got = start;
  return measure_gpu(expect_on_device(got, problem), 8 * start.size() * Stencil::steps,
                     [&] { programs::stencil.into(got)(start, Stencil::steps); });
}

Row mandelbrot(const Sizes& sizes) {
  const Mandelbrot problem(sizes);
  weft::DeviceArray<i32, 2> got(gpu(), problem.n, problem.n);
  return measure_gpu(expect_on_device(got, problem), 0,
                     [&] { programs::mandelbrot.into(got)(problem.n); });
}

Row spmv(const Sizes& sizes) {
  const Spmv problem(sizes);
  const auto offsets = uploaded(problem.offsets), columns = uploaded(problem.columns);
  const auto values = uploaded(problem.values), x = uploaded(problem.x);
  auto got = x;
  return measure_gpu(expect_on_device(got, problem), 8 * values.size() + 12 * problem.n,
                     [&] { programs::spmv.into(got)(offsets, columns, values, x); });
}

const Registration registration("weft_gpu", {{"normalise", normalise},
                                             {"softmax", softmax},
                                             {"kmeans", kmeans},
                                             {"dft", dft},
                                             {"matmul", matmul},
                                             {"nbody", nbody},
                                             {"convolve", convolve},
                                             {"stencil", stencil},
                                             {"mandelbrot", mandelbrot},
                                             {"spmv", spmv}});

}  // namespace
}  // namespace bench
