// The baseline for build times: a sum of squares in plain oneTBB.
#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <cstdio>
#include <functional>
#include <vector>

int main(int count, char** /*arguments*/) {
  const std::vector<float> xs(1'000'000, static_cast<float>(count));
  const float total = tbb::parallel_reduce(
      tbb::blocked_range<std::size_t>(0, xs.size()), 0.f,
      [&](const tbb::blocked_range<std::size_t>& range, float sum) {
        for (std::size_t i = range.begin(); i < range.end(); ++i) sum += xs[i] * xs[i];
        return sum;
      },
      std::plus<>{});
  std::printf("%f\n", total);
}
