#pragma once

#include <weft/support/platform.hpp>

#if defined(WEFT_CHOOSES_ISA) || WEFT_LEAST_ISA > 0
#include <immintrin.h>
#endif

#include <array>
#include <limits>
#include <weft/cpu/listing.hpp>
#include <weft/cpu/skew.hpp>
#include <weft/cpu/sort.hpp>

// Compiles the packs and the expander once for each instruction set, each in its own namespace. The
// target must be on every function: with it only on the entry point, GCC's code is ten times
// slower.
namespace weft::cpu {

template <int T>
using CppType = std::tuple_element_t<
    T, std::tuple<std::int64_t, bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                  std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, float, double>>;

/// What a function's instructions can reach, besides its variables.
struct Surroundings {
  Word* frame;
  Word* scratch;
  memory::Buffer* slots;
  const Context& context;
};

}  // namespace weft::cpu

#define WEFT_PRAGMA(...) _Pragma(#__VA_ARGS__)
#ifdef __clang__
#define WEFT_BEGIN_TARGET(features)                                                          \
  WEFT_PRAGMA(clang attribute push(__attribute__((target(features), min_vector_width(512))), \
                                   apply_to = function))
#define WEFT_END_TARGET WEFT_PRAGMA(clang attribute pop)
#else
#define WEFT_BEGIN_TARGET(features) WEFT_PRAGMA(GCC push_options) WEFT_PRAGMA(GCC target(features))
#define WEFT_END_TARGET WEFT_PRAGMA(GCC pop_options)
#endif

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wold-style-cast"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wignored-attributes"
#endif

// nvcc drops a pack expansion from this builtin's arguments.
#ifdef __NVCC__
#define __builtin_shufflevector(a, b, ...) shuffle_by_lane<__VA_ARGS__>(a, b)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1675, 2189  // Pragmas and attributes that it only passes on.
#endif

// clang-format off
#if WEFT_LEAST_ISA == 0
namespace weft::cpu::inline WEFT_BUILT_FOR::baseline {
inline constexpr Isa isa = Isa::baseline;
#define WEFT_SIMD_LEVEL 0
#include <weft/cpu/simd/pack.inc>
#include <weft/cpu/simd/vector_masks.inc>
#include <weft/cpu/simd/portable.inc>
#include <weft/cpu/simd/common.inc>
}  // namespace weft::cpu::WEFT_BUILT_FOR::baseline
#endif

#if defined(WEFT_CHOOSES_ISA) || WEFT_LEAST_ISA == 1
WEFT_BEGIN_TARGET("avx2,fma,f16c,bmi,bmi2,popcnt")
namespace weft::cpu::inline WEFT_BUILT_FOR::avx2 {
inline constexpr Isa isa = Isa::avx2;
#define WEFT_SIMD_LEVEL 1
#define WEFT_SLEEF_TARGET "avx2"
#define WEFT_SLEEF_FLOATS "f8"
#define WEFT_SLEEF_DOUBLES "d4"
#include <weft/cpu/simd/pack.inc>
#include <weft/cpu/simd/vector_masks.inc>
#include <weft/cpu/simd/avx2.inc>
#include <weft/cpu/simd/common.inc>
}  // namespace weft::cpu::WEFT_BUILT_FOR::avx2
WEFT_END_TARGET
#endif

#if defined(WEFT_CHOOSES_ISA) || WEFT_LEAST_ISA == 2
WEFT_BEGIN_TARGET("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,bmi,bmi2,popcnt")
namespace weft::cpu::inline WEFT_BUILT_FOR::avx512 {
inline constexpr Isa isa = Isa::avx512;
#define WEFT_SIMD_LEVEL 2
#define WEFT_SLEEF_TARGET "avx512f"
#define WEFT_SLEEF_FLOATS "f16"
#define WEFT_SLEEF_DOUBLES "d8"
#include <weft/cpu/simd/pack.inc>
#include <weft/cpu/simd/avx512.inc>
#include <weft/cpu/simd/common.inc>
}  // namespace weft::cpu::WEFT_BUILT_FOR::avx512
WEFT_END_TARGET
#endif
// clang-format on

#ifdef __NVCC__
#pragma nv_diagnostic pop
#undef __builtin_shufflevector
#endif

#pragma GCC diagnostic pop
