// Checks and times the programs of programs/stencils.hpp on the CPU.

#include <algorithm>
#include <array>

#include "cpu/measure_weft.hpp"
#include "harness/suite.hpp"
#include "problems/stencils.hpp"
#include "programs/stencils.hpp"

namespace bench {
namespace {

Row convolve(const Sizes& sizes) {
  const Convolve problem(sizes);
  std::array<float, Convolve::taps> w;  // The C++ peer also knows this size when it is compiled.
  std::ranges::copy(problem.w, w.begin());
  Vec<float> got(problem.n);
  return measure_weft(expect(got, problem), programs::convolve.explain(problem.x, w),
                      [&] { programs::convolve.into(weft::view(got))(problem.x, w); });
}

Row stencil(const Sizes& sizes) {
  const Stencil problem(sizes);
  const Index n = problem.n;
  const auto start = weft::view(problem.start.data(), n, n);
  Vec<float> got(n * n);
  return measure_weft(expect(got, problem), programs::stencil.explain(start, Stencil::steps), [&] {
    programs::stencil.into(weft::view(got.data(), n, n))(start, Stencil::steps);
  });
}

const Registration registration("weft", {{"convolve", convolve}, {"stencil", stencil}});

}  // namespace
}  // namespace bench
