// Checks and times work on a GPU, with its data already there.
#pragma once

#include <weft/gpu.hpp>

#include <functional>

#include "harness/measure.hpp"
#include "harness/suite.hpp"

namespace bench {

// The first CUDA device, or else the first OpenCL one.
const weft::Gpu& gpu();

// Times with events on CUDA, and on OpenCL until the device is idle. The note gives the launches of
// one run, and the rate if the run has to move `bytes`.
Row measure_gpu(const Check& check, Index bytes, const std::function<void()>& run);

template <class T>
auto uploaded(const Vec<T>& elements, std::integral auto... extents) {
  if constexpr (sizeof...(extents) == 0)
    return weft::to_device(gpu(), elements);
  else
    return weft::to_device(gpu(), weft::view(elements.data(), extents...));
}

template <class T, int Rank, class U>
Check compare_on_device(weft::DeviceArray<T, Rank>& got, std::span<const U> want,
                        double tolerance) {
  const auto error = [&got, want, tolerance] {
    const auto copy = weft::to_host(got);
    return error_of(std::span<const T>(copy.data(), copy.size()), want, tolerance);
  };
  return {error, [&] { weft::assign(weft::flatten(got), Vec<T>(got.size(), T(-12345))); },
          tolerance};
}

Check expect_on_device(auto& got, const auto& problem) {
  return compare_on_device(got, std::span(problem.want), problem.tolerance);
}

}  // namespace bench
