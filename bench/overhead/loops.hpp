// Plain loops, vectorised for this machine: the least that a call on a small input can cost.
#pragma once

#include <cstdint>

namespace bench::loops {

void axpy(float a, const float* x, const float* y, float* out, std::int64_t n);
float sumsq(const float* x, std::int64_t n);

}  // namespace bench::loops
