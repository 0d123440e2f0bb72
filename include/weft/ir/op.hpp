#pragma once

#include <cstdint>

// Every kind of node, with its operands. An array-valued node lists its extents before these.
// docs/architecture.md explains the three forms that a graph passes through.

// X(Name, name, operands, cost). Integer operations wrap and never trap.
#define WEFT_BASIC_OPS(X)                                                         \
  X(Add, add, 2, 1)                                                               \
  X(Mul, mul, 2, 1)                                                               \
  X(Min, min, 2, 1) /* passes NaN on; a tie gives the first */                    \
  X(Max, max, 2, 1)                                                               \
  X(And, and, 2, 1)                                                               \
  X(Or, or, 2, 1)                                                                 \
  X(Xor, xor, 2, 1)                                                               \
  X(Sub, sub, 2, 1)                                                               \
  X(Div, div, 2, 8) /* an integer over zero gives zero */                         \
  X(Rem, rem, 2, 8)                                                               \
  X(Shl, shl, 2, 1) /* the count is unsigned; too large a count shifts all out */ \
  X(Shr, shr, 2, 1)                                                               \
  X(Neg, neg, 1, 1)                                                               \
  X(Abs, abs, 1, 1)                                                               \
  X(Not, not, 1, 1)                                                               \
  X(Eq, eq, 2, 1)                                                                 \
  X(Ne, ne, 2, 1)                                                                 \
  X(Lt, lt, 2, 1)                                                                 \
  X(Le, le, 2, 1)                                                                 \
  X(Within, within, 2, 1) /* 0 <= index < size */                                 \
  X(Popcount, popcount, 1, 4)                                                     \
  X(Clz, clz, 1, 4)                                                               \
  X(Ctz, ctz, 1, 4)                                                               \
  X(Select, select, 3, 1)                                                         \
  X(Cast, cast, 1, 1) /* float to integer saturates, and NaN gives zero */        \
  X(Bitcast, bitcast, 1, 0)                                                       \
  X(FromHalf, from_half, 1, 1) /* the float that a u16 holds as an IEEE half */   \
  X(ToHalf, to_half, 1, 1)     /* the reverse, rounding to the nearest even */    \
  X(Fma, fma, 3, 1)                                                               \
  X(Rsqrt, rsqrt, 1, 6)

// Functions that C, CUDA and OpenCL spell alike. These round exactly...
#define WEFT_EXACT_FUNCTIONS(X) \
  X(Sqrt, sqrt, 1, 8)           \
  X(Floor, floor, 1, 1)         \
  X(Ceil, ceil, 1, 1)           \
  X(Trunc, trunc, 1, 1)         \
  X(Round, round, 1, 3)         \
  X(Rint, rint, 1, 1)           \
  X(Copysign, copysign, 2, 1)

// ...and these come from a maths library.
#define WEFT_LIBRARY_FUNCTIONS(X) \
  X(Exp, exp, 1, 16)              \
  X(Exp2, exp2, 1, 16)            \
  X(Expm1, expm1, 1, 20)          \
  X(Log, log, 1, 20)              \
  X(Log2, log2, 1, 30)            \
  X(Log10, log10, 1, 30)          \
  X(Log1p, log1p, 1, 30)          \
  X(Cbrt, cbrt, 1, 40)            \
  X(Sin, sin, 1, 20)              \
  X(Cos, cos, 1, 20)              \
  X(Tan, tan, 1, 40)              \
  X(Asin, asin, 1, 40)            \
  X(Acos, acos, 1, 40)            \
  X(Atan, atan, 1, 40)            \
  X(Sinh, sinh, 1, 30)            \
  X(Cosh, cosh, 1, 30)            \
  X(Tanh, tanh, 1, 30)            \
  X(Asinh, asinh, 1, 80)          \
  X(Acosh, acosh, 1, 80)          \
  X(Atanh, atanh, 1, 80)          \
  X(Erf, erf, 1, 30)              \
  X(Erfc, erfc, 1, 44)            \
  X(Tgamma, tgamma, 1, 200)       \
  X(Lgamma, lgamma, 1, 200)       \
  X(Pow, pow, 2, 80)              \
  X(Atan2, atan2, 2, 60)          \
  X(Hypot, hypot, 2, 30)          \
  X(Fmod, fmod, 2, 40)            \
  X(Nextafter, nextafter, 2, 10)

#define WEFT_SCALAR_OPS(X) WEFT_BASIC_OPS(X) WEFT_EXACT_FUNCTIONS(X) WEFT_LIBRARY_FUNCTIONS(X)

// X(Name, name, placement)
#define WEFT_STRUCTURAL_OPS(X)                                                                    \
  /* In every form. */                                                                            \
  X(Const, const, Floating) /* imm is the value */                                                \
  X(Input, input, Floating) /* imm is a word of the call's frame */                               \
  X(Array, array, Floating) /* (strides...), an argument whose address is the word imm */         \
  X(Root, root, Region)     /* (results...) */                                                    \
  X(For, for, Region)       /* (n), in parallel. The node's value is the index */                 \
  X(Loop, loop, Region)     /* (n, going?), in order, and only while `going` holds */             \
  X(When, when, Region)     /* (condition) */                                                     \
  X(Lambda, lambda, Region)     /* (results...) */                                                \
  X(Param, param, Pinned)       /* the imm'th of its Lambda */                                    \
  X(Fold, fold, Anchored)       /* (operator, inits..., values...), over the For that holds it */ \
  X(Running, running, Anchored) /* (fold): field imm, up to and with this iteration */            \
  X(Before, before, Anchored)   /* (fold): field imm, up to this iteration */                     \
  X(Total, total, Output)       /* (fold): field imm, after the loop */                           \
  X(HostCall, host_call,                                                                          \
    Anchored)                  /* (scalars...): the function of failure imm, which may throw */   \
  X(Check, check, Anchored)    /* (ok, value, shown...): the value, or failure imm */             \
  X(Assert, assert, Statement) /* (ok, shown...): failure imm unless ok */                        \
  /* Functional form: arrays are values. */                                                       \
  X(Index, index, Reading)     /* (array, indices...), unchecked */                               \
  X(Table, table, Floating)    /* (scalars...) */                                                 \
  X(Blank, blank, Floating)    /* an array whose every element is yet to be written */            \
  X(InPlace, in_place, Pinned) /* (array), which must not need a copy */                          \
  X(Count, count, Reading)     /* (flags): how many are true */                                   \
  X(Filter, filter, Reading)   /* (array, flags) */                                               \
  X(Sorted, sorted, Reading)   /* (vector) in stable order; or, if imm is 1, its indices in it */ \
  X(Collect, collect, Output)  /* (for, value) or (for, value, keep, position) */                 \
  X(State, state, Pinned)      /* (init, next), of the Loop that holds it */                      \
  X(Final, final, Output)      /* (state) */                                                      \
  X(Merge, merge, Output)      /* (when, when not, value, other value) */                         \
  X(Seed, seed, Pinned)        /* (x): a parameter of a Traced function, equal to x */            \
  X(Traced, traced, Pinned)    /* (imm parameters..., results...) */                              \
  X(Jvp, jvp, Pinned)          /* (traced, tangents...), in imm directions */                     \
  X(Vjp, vjp, Pinned)          /* (traced, cotangents...) */                                      \
  X(Custom, custom, Pinned)    /* (traced pullback, imm arguments..., results...) */              \
  X(Part, part, Pinned)        /* (jvp, vjp or custom): its result imm */                         \
  X(Stop, stop, Floating)      /* (x), with no derivative */                                      \
  X(Open, open, Pinned)        /* (operator or none, destinations...): an accumulator */          \
  X(Write, write, Pinned)      /* (open, values..., indices...), unchecked: a bag of one write */ \
  X(Each, each, Output)        /* (region, bag): the writes of every run of the region */         \
  X(Join, join, Pinned)        /* (bags...) */                                                    \
  X(Closed, closed, Output)    /* (open, bag): destination imm after the writes */                \
  /* Imperative form: arrays are buffers, and order matters. */                                   \
  X(Alloc, alloc, Pinned)       /* a row-major buffer, which is result imm - 1 if imm > 0 */      \
  X(Swap, swap, Statement)      /* (alloc, alloc) */                                              \
  X(Load, load, Pinned)         /* (buffer, offset) */                                            \
  X(Store, store, Statement)    /* (buffer, offset, value) */                                     \
  X(Update, update, Statement)  /* (operator or none, offset, buffers..., values...) */           \
  X(Sort, sort, Statement)      /* (from, to, n): a Sorted, between whole contiguous buffers */   \
  X(Variable, variable, Pinned) /* (init) */                                                      \
  X(Get, get, Pinned)           /* (variable) */                                                  \
  X(Set, set, Statement)        /* (variable, value) */                                           \
  X(Result, result, Pinned)     /* (alloc): the array that the buffer's start holds */            \
  /* Back ends: imm names one of their own instructions. */                                       \
  X(Pure, pure, Floating)                                                                         \
  X(Impure, impure, Pinned)                                                                       \
  X(Effect, effect, Statement)

namespace weft::ir {

#define WEFT_ENUMERATOR(Name, ...) Name,
enum class Op : std::uint8_t {
  WEFT_SCALAR_OPS(WEFT_ENUMERATOR) WEFT_STRUCTURAL_OPS(WEFT_ENUMERATOR)
};
#undef WEFT_ENUMERATOR

/// Where the builder puts a node, and whether two equal nodes are one.
enum class Placement : std::uint8_t {
  Floating,   ///< Shared, and as far out as its operands allow.
  Reading,    ///< The same, but never out of a branch.
  Anchored,   ///< Shared, and where it was written.
  Output,     ///< Shared, and beside the region whose work it delivers.
  Pinned,     ///< Distinct, and where it was written.
  Statement,  ///< The same, and kept though nothing uses it.
  Region,     ///< Holds other nodes.
};

struct OpInfo {
  const char* name;
  Placement placement;
  int operands;  ///< For scalar operations.
  int cost;      ///< Roughly, in vector additions.
};

#define WEFT_SCALAR_ROW(Name, name, operands, cost) {#name, Placement::Floating, operands, cost},
#define WEFT_STRUCTURAL_ROW(Name, name, placement) {#name, Placement::placement, 0, 0},
inline constexpr OpInfo op_table[] = {WEFT_SCALAR_OPS(WEFT_SCALAR_ROW)
                                          WEFT_STRUCTURAL_OPS(WEFT_STRUCTURAL_ROW)};
#undef WEFT_SCALAR_ROW
#undef WEFT_STRUCTURAL_ROW

constexpr const OpInfo& info(Op op) { return op_table[static_cast<int>(op)]; }

constexpr bool is_scalar_op(Op op) { return op < Op::Const; }
constexpr bool is_library_function(Op op) { return op >= Op::Exp && op < Op::Const; }
constexpr bool is_conversion(Op op) { return op >= Op::Cast && op <= Op::ToHalf; }
constexpr bool is_comparison(Op op) { return op >= Op::Eq && op <= Op::Within; }
constexpr bool is_region(Op op) { return op >= Op::Root && op <= Op::Lambda; }
constexpr bool is_derivative_mark(Op op) { return op >= Op::Seed && op <= Op::Stop; }
constexpr bool may_raise(Op op) { return op == Op::Check || op == Op::HostCall; }
constexpr bool is_loop(Op op) { return op == Op::For || op == Op::Loop; }

/// Whether `op` is associative and commutative, with a neutral element.
constexpr bool is_monoid(Op op) { return op <= Op::Xor; }

}  // namespace weft::ir
