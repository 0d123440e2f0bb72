// Checks and times the programs of programs/reorder.hpp on the CPU.

#include "problems/reorder.hpp"
#include "cpu/measure_weft.hpp"
#include "harness/suite.hpp"
#include "programs/reorder.hpp"

namespace bench {
namespace {

Row transpose(const Sizes& sizes) {
  const Transpose problem(sizes);
  const Index n = problem.n;
  const auto x = weft::view(problem.x.data(), n, n);
  Vec<float> got(n * n);
  return measure_weft(expect(got, problem), programs::transpose.explain(x),
                      [&] { programs::transpose.into(weft::view(got.data(), n, n))(x); });
}

Row permute(const Sizes& sizes) {
  const Permute problem(sizes);
  const Index n0 = problem.n0, n1 = problem.n1, n2 = problem.n2, n3 = problem.n3;
  const auto x = weft::view(problem.x.data(), n0, n1, n2, n3);
  Vec<float> got(problem.x.size());
  return measure_weft(expect(got, problem), programs::permute.explain(x),
                      [&] { programs::permute.into(weft::view(got.data(), n2, n0, n3, n1))(x); });
}

Row sort(const Sizes& sizes) {
  const Sort problem(sizes);
  Vec<float> got(problem.n);
  return measure_weft(expect(got, problem), programs::sort.explain(problem.x),
                      [&] { programs::sort.into(weft::view(got))(problem.x); });
}

const Registration registration("weft",
                                {{"transpose", transpose}, {"permute", permute}, {"sort", sort}});

}  // namespace
}  // namespace bench
