// What every instruction set builds on its primitives.

// clang-format off
#include <weft/cpu/simd/arithmetic.inc>
#include <weft/cpu/simd/math.inc>
#include <weft/cpu/simd/memory.inc>
#include <weft/cpu/simd/transpose.inc>
#include <weft/cpu/simd/execute.inc>
// clang-format on

#undef WEFT_BY_PART
#undef WEFT_SIMD_LEVEL
#undef WEFT_SLEEF_TARGET
#undef WEFT_SLEEF_FLOATS
#undef WEFT_SLEEF_DOUBLES
