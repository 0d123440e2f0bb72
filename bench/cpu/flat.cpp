// Checks and times the programs of programs/flat.hpp on the CPU.

#include <span>
#include <tuple>

#include "cpu/measure_weft.hpp"
#include "harness/suite.hpp"
#include "problems/flat.hpp"
#include "programs/flat.hpp"

namespace bench {
namespace {

Row sumsq(const Sizes& sizes) {
  const Sumsq problem(sizes);
  float got;
  return measure_weft(expect(got, problem), programs::sumsq.explain(problem.x),
                      [&] { got = programs::sumsq(problem.x); });
}

Row prefix(const Sizes& sizes) {
  const Prefix problem(sizes);
  Vec<i32> got(problem.n);
  return measure_weft(expect(got, problem), programs::prefix.explain(problem.x),
                      [&] { programs::prefix.into(weft::view(got))(problem.x); });
}

// The result's size is not known beforehand, so each call allocates it.
Row filter_map(const Sizes& sizes) {
  const FilterMap problem(sizes);
  weft::Array<float> got;
  const auto error = [&] {
    return error_of<float, double>(std::span(got.data(), got.size()), problem.want,
                                   problem.tolerance);
  };
  return measure_weft({error, [&] { got = weft::Array<float>(); }, problem.tolerance},
                      programs::filter_map.explain(problem.x),
                      [&] { got = programs::filter_map(problem.x); });
}

Row histogram(const Sizes& sizes) {
  const Histogram problem(sizes);
  Vec<i32> got(problem.bins);
  return measure_weft(
      expect(got, problem), programs::histogram.explain(problem.keys, problem.bins),
      [&] { programs::histogram.into(weft::view(got))(problem.keys, problem.bins); });
}

Row mss(const Sizes& sizes) {
  const Mss problem(sizes);
  i32 got;
  return measure_weft(expect(got, problem), programs::mss.explain(problem.x),
                      [&] { got = programs::mss(problem.x); });
}

Row linrec(const Sizes& sizes) {
  const Linrec problem(sizes);
  Vec<float> got(problem.n);
  return measure_weft(expect(got, problem), programs::linrec.explain(problem.a, problem.b),
                      [&] { programs::linrec.into(weft::view(got))(problem.a, problem.b); });
}

Row black_scholes(const Sizes& sizes) {
  const BlackScholes problem(sizes);
  const std::tuple option(float(problem.spot), float(problem.strike), float(problem.rate),
                          float(problem.volatility), float(problem.expiry));
  float got;
  return measure_weft(expect(got, problem), programs::black_scholes.explain(problem.z, option),
                      [&] { got = programs::black_scholes(problem.z, option); });
}

const Registration registration("weft", {{"sumsq", sumsq},
                                         {"prefix", prefix},
                                         {"filter_map", filter_map},
                                         {"histogram", histogram},
                                         {"mss", mss},
                                         {"linrec", linrec},
                                         {"black_scholes", black_scholes}});

}  // namespace
}  // namespace bench
