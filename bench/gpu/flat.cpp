// Checks and times the programs of programs/flat.hpp on a GPU.

#include "problems/flat.hpp"
#include "gpu/device.hpp"
#include "programs/flat.hpp"

namespace bench {
namespace {

Row sumsq(const Sizes& sizes) {
  const Sumsq problem(sizes);
  const auto x = uploaded(problem.x);
  float got = 0;
  return measure_gpu(expect(got, problem), 4 * problem.n, [&] { got = programs::sumsq(x); });
}

Row prefix(const Sizes& sizes) {
  const Prefix problem(sizes);
  const auto x = uploaded(problem.x);
  weft::DeviceArray<i32> got(gpu(), problem.n);
  return measure_gpu(expect_on_device(got, problem), 8 * problem.n,
                     [&] { programs::prefix.into(got)(x); });
}

Row filter_map(const Sizes& sizes) {
  const FilterMap problem(sizes);
  const auto x = uploaded(problem.x);
  weft::DeviceArray<float> got(gpu(), 0);
  return measure_gpu(expect_on_device(got, problem), 4 * (problem.n + std::ssize(problem.want)),
                     [&] { got = programs::filter_map(x); });
}

Row histogram(const Sizes& sizes) {
  const Histogram problem(sizes);
  const auto keys = uploaded(problem.keys);
  weft::DeviceArray<i32> got(gpu(), problem.bins);
  return measure_gpu(expect_on_device(got, problem), 4 * problem.n,
                     [&] { programs::histogram.into(got)(keys, problem.bins); });
}

Row mss(const Sizes& sizes) {
  const Mss problem(sizes);
  const auto x = uploaded(problem.x);
  i32 got = 0;
  return measure_gpu(expect(got, problem), 4 * problem.n, [&] { got = programs::mss(x); });
}

Row linrec(const Sizes& sizes) {
  const Linrec problem(sizes);
  const auto a = uploaded(problem.a), b = uploaded(problem.b);
  weft::DeviceArray<float> got(gpu(), problem.n);
  return measure_gpu(expect_on_device(got, problem), 12 * problem.n,
                     [&] { programs::linrec.into(got)(a, b); });
}

Row black_scholes(const Sizes& sizes) {
  const BlackScholes problem(sizes);
  const std::tuple option(float(problem.spot), float(problem.strike), float(problem.rate),
                          float(problem.volatility), float(problem.expiry));
  const auto z = uploaded(problem.z);
  float got = 0;
  return measure_gpu(expect(got, problem), 4 * problem.n,
                     [&] { got = programs::black_scholes(z, option); });
}

const Registration registration("weft_gpu", {{"sumsq", sumsq},
                                             {"prefix", prefix},
                                             {"filter_map", filter_map},
                                             {"histogram", histogram},
                                             {"mss", mss},
                                             {"linrec", linrec},
                                             {"black_scholes", black_scholes}});

}  // namespace
}  // namespace bench
