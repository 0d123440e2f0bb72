// Checks and times the programs of programs/rows.hpp on the CPU.

#include "problems/rows.hpp"
#include "cpu/measure_weft.hpp"
#include "harness/suite.hpp"
#include "programs/rows.hpp"

namespace bench {
namespace {

Row normalise(const Sizes& sizes) {
  const Normalise problem(sizes);
  const Index rows = problem.rows, columns = problem.columns;
  const auto x = weft::view(problem.x.data(), rows, columns);
  Vec<float> got(rows * columns);
  return measure_weft(expect(got, problem), programs::normalise.explain(x),
                      [&] { programs::normalise.into(weft::view(got.data(), rows, columns))(x); });
}

Row softmax(const Sizes& sizes) {
  const Softmax problem(sizes);
  const Index n = problem.n;
  const auto x = weft::view(problem.x.data(), n, n);
  Vec<float> got(n * n);
  return measure_weft(expect(got, problem), programs::softmax.explain(x),
                      [&] { programs::softmax.into(weft::view(got.data(), n, n))(x); });
}

Row kmeans(const Sizes& sizes) {
  const Kmeans problem(sizes);
  const Index d = Kmeans::d, k = Kmeans::k;
  const auto points = weft::view(problem.points.data(), problem.n, d);
  const auto centres = weft::view(problem.centres.data(), k, d);
  Vec<float> got(k * d);
  return measure_weft(expect(got, problem), programs::kmeans.explain(points, centres), [&] {
    programs::kmeans.into(weft::view(got.data(), k, d))(points, centres);
  });
}

const Registration registration("weft", {{"normalise", normalise},
                                         {"softmax", softmax},
                                         {"kmeans", kmeans}});

}  // namespace
}  // namespace bench
