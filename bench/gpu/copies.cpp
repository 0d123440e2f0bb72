// The driver's own copy, which is the roof of every memory-bound row, and the workloads that only
// move elements.

#include "gpu/device.hpp"
#include "problems/reorder.hpp"
#include "programs/reorder.hpp"

namespace bench {
namespace {

Row roof_memcpy(const Sizes& sizes) {
  const struct {
    Vec<float> want;
    double tolerance = 0;
  } problem{Vec<float>(sizes[0], 1.f)};
  const auto x = uploaded(problem.want);
  weft::DeviceArray<float> got(gpu(), x.size());
  return measure_gpu(expect_on_device(got, problem), 8 * x.size(), [&] { weft::assign(got, x); });
}

Row transpose(const Sizes& sizes) {
  const Transpose problem(sizes);
  const auto x = uploaded(problem.x, problem.n, problem.n);
  weft::DeviceArray<float, 2> got(gpu(), problem.n, problem.n);
  return measure_gpu(expect_on_device(got, problem), 8 * x.size(),
                     [&] { programs::transpose.into(got)(x); });
}

Row permute(const Sizes& sizes) {
  const Permute problem(sizes);
  const auto x = uploaded(problem.x, problem.n0, problem.n1, problem.n2, problem.n3);
  weft::DeviceArray<float, 4> got(gpu(), problem.n2, problem.n0, problem.n3, problem.n1);
  return measure_gpu(expect_on_device(got, problem), 8 * x.size(),
                     [&] { programs::permute.into(got)(x); });
}

Row sort(const Sizes& sizes) {
  const Sort problem(sizes);
  const auto x = uploaded(problem.x);
  weft::DeviceArray<float> got(gpu(), problem.n);
  return measure_gpu(expect_on_device(got, problem), 0, [&] { programs::sort.into(got)(x); });
}

const Registration registration("weft_gpu", {{"roof_memcpy", roof_memcpy},
                                             {"transpose", transpose},
                                             {"permute", permute},
                                             {"sort", sort}});

}  // namespace
}  // namespace bench
