#pragma once

#include <cstdlib>
#include <string_view>
#include <weft/support/error.hpp>

namespace weft {

/// The instruction sets that CPU kernels are built for.
enum class Isa { baseline, avx2, avx512 };

/// The best that this machine has. The environment variable WEFT_ISA may name a lesser one.
inline Isa detected_isa() {
  static const Isa detected = [] {
    Isa best = Isa::baseline;
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
      best = Isa::avx2;
    if (best == Isa::avx2 && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
      best = Isa::avx512;
#endif
    const char* const setting = std::getenv("WEFT_ISA");  // NOLINT(concurrency-mt-unsafe)
    const std::string_view name = setting ? setting : "";
    if (name.empty() || name == "avx512") return best;
    if (name == "avx2") return best < Isa::avx2 ? best : Isa::avx2;
    if (name == "baseline") return Isa::baseline;
    throw Error("WEFT_ISA is \"" + std::string(name) + "\"; set it to baseline, avx2 or avx512");
  }();
  return detected;
}

}  // namespace weft
