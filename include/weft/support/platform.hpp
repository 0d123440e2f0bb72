#pragma once

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error \
    "weft: -ffast-math drops the NaNs and infinities that Weft keeps; add -fno-fast-math to this file"
#elif defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error \
    "weft: unsafe maths flags change the rounding that Weft keeps; add -fno-fast-math to this file"
#elif defined(__clang__) && defined(__x86_64__)
// Clang has no macros for those flags, but refuses this under them, and shows the line.
#pragma float_control(except, on, push)  // weft: unsafe maths flags are on; add -fno-fast-math
#pragma float_control(pop)
#endif

#define WEFT_INLINE [[gnu::always_inline]] inline

// People debug their applications, not Weft's kernels. Clang has no such attribute.
#if defined(__OPTIMIZE__) || defined(__clang__)
#define WEFT_OPTIMISED
#else
#define WEFT_OPTIMISED __attribute__((optimize("O1")))
#endif

// Marks a function that exists only to explain a mistake. The error is at the user's own line.
#define WEFT_REFUSED(why) __attribute__((unavailable("weft: " why)))

// Files built with different -march flags must not share inline functions that hold kernels, so
// those live in an inline namespace named for the file's instruction set.
#if defined(__AVX512F__) && defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define WEFT_BUILT_FOR built_for_avx512
#define WEFT_LEAST_ISA 2
#elif defined(__AVX2__) && defined(__FMA__)
#define WEFT_BUILT_FOR built_for_avx2
#define WEFT_LEAST_ISA 1
#elif defined(WEFT_BASELINE_ONLY) || !defined(__x86_64__)
#define WEFT_BUILT_FOR built_for_baseline
#define WEFT_LEAST_ISA 0
#else
#define WEFT_BUILT_FOR built_for_any
#define WEFT_LEAST_ISA 0
#define WEFT_CHOOSES_ISA  // At run time.
#endif
