// Built with -march=native. It calls no inline function, so none built that way reaches Weft.

#include "overhead/loops.hpp"

namespace bench::loops {

void axpy(float a, const float* x, const float* y, float* out, std::int64_t n) {
#pragma omp simd
  for (std::int64_t i = 0; i < n; ++i) out[i] = a * x[i] + y[i];
}

float sumsq(const float* x, std::int64_t n) {
  float total = 0;
  for (std::int64_t i = 0; i < n; ++i) total += x[i] * x[i];
  return total;
}

}  // namespace bench::loops
