// Checks and times the programs of programs/irregular.hpp on the CPU.

#include "problems/irregular.hpp"
#include "cpu/measure_weft.hpp"
#include "harness/suite.hpp"
#include "programs/irregular.hpp"

namespace bench {
namespace {

Row mandelbrot(const Sizes& sizes) {
  const Mandelbrot problem(sizes);
  const Index n = problem.n;
  Vec<i32> got(n * n);
  return measure_weft(expect(got, problem), programs::mandelbrot.explain(n),
                      [&] { programs::mandelbrot.into(weft::view(got.data(), n, n))(n); });
}

Row spmv(const Sizes& sizes) {
  const Spmv problem(sizes);
  Vec<float> got(problem.n);
  return measure_weft(
      expect(got, problem),
      programs::spmv.explain(problem.offsets, problem.columns, problem.values, problem.x), [&] {
        programs::spmv.into(weft::view(got))(problem.offsets, problem.columns, problem.values,
                                             problem.x);
      });
}

const Registration registration("weft", {{"mandelbrot", mandelbrot}, {"spmv", spmv}});

}  // namespace
}  // namespace bench
