// Checks and times the programs of programs/all_pairs.hpp on the CPU.

#include "problems/all_pairs.hpp"
#include "cpu/measure_weft.hpp"
#include "harness/suite.hpp"
#include "programs/all_pairs.hpp"

namespace bench {
namespace {

Row dft(const Sizes& sizes) {
  const Dft problem(sizes);
  const Index n = problem.n;
  Vec<float> got(2 * n);
  const auto re = weft::view(&got[0], n), im = weft::view(&got[n], n);
  return measure_weft(expect(got, problem), programs::dft.explain(problem.re, problem.im),
                      [&] { programs::dft.into(re, im)(problem.re, problem.im); });
}

Row matmul(const Sizes& sizes) {
  const Matmul problem(sizes);
  const Index n = problem.n;
  const auto a = weft::view(problem.a.data(), n, n);
  const auto b = weft::view(problem.b.data(), n, n);
  Vec<float> got(n * n);
  return measure_weft(expect(got, problem), programs::matmul.explain(a, b),
                      [&] { programs::matmul.into(weft::view(got.data(), n, n))(a, b); });
}

Row nbody(const Sizes& sizes) {
  const Nbody problem(sizes);
  const Index n = problem.n;
  const auto position = weft::view(problem.position.data(), 3, n);
  Vec<float> got(3 * n);
  const auto ax = weft::view(&got[0], n), ay = weft::view(&got[n], n),
             az = weft::view(&got[2 * n], n);
  return measure_weft(expect(got, problem), programs::nbody.explain(position, problem.mass),
                      [&] { programs::nbody.into(ax, ay, az)(position, problem.mass); });
}

const Registration registration("weft", {{"dft", dft}, {"matmul", matmul}, {"nbody", nbody}});

}  // namespace
}  // namespace bench
