#pragma once

#include <weft/gpu/codegen/scalars.hpp>

// Copies between layouts. The parameters are the two addresses, the number of elements or tiles,
// then each axis's extent and its strides in the destination and the source, outermost first.
namespace weft::gpu {

struct CopyForm {
  int block;
  int unit;  ///< The bytes that move as one: a power of two, up to 16.
  int rank;
  bool narrow;     ///< Counts and offsets fit 32 bits.
  int down = 0;    ///< A transposition's tile, along the last axis but one...
  int across = 0;  ///< ...and along the last.

  /// For one thread to load before it stores any.
  int items() const { return down ? down * across / block : unit <= 4 ? 8 : 4; }
};

inline Text copy_kernel(const CopyForm& form, const Text& body) {
  Text axes;
  Text narrowed;
  for (int k = 0; k < form.rank; ++k) {
    axes += fill(", i64 extent$0, i64 to_stride$0, i64 from_stride$0", {k});
    narrowed += fill(
        "const Size n$0 = extent$0;\nconst Offset to$0 = to_stride$0, from$0 = from_stride$0;\n",
        {k});
  }
  return indented(fill(R"(#define BLOCK $0
      #define ITEMS $1
      typedef $2 Unit;
      typedef u$3 Size;
      typedef i$3 Offset;
      KERNEL(BUFFER(GLOBAL Unit* __restrict__, to), BUFFER(GLOBAL const Unit* __restrict__, from),
             i64 count$4) {
        LOCATE(to)
        LOCATE(from)
        $5
        Unit held[ITEMS];
        $6
      })",
                       {form.block, form.items(),
                        form.unit == 16 ? "struct __attribute__((aligned(16))) { u64 at[2]; }"
                                        : type_name(ir::integer_type(form.unit, false)),
                        form.narrow ? 32 : 64, axes, narrowed, body}));
}

/// Takes the indices of the first `axes` axes from `rest`, and adds their offsets.
inline Text peel_axes(int axes) {
  Text text;
  for (int k = axes - 1; k > 0; --k)
    text += fill(
        "target += (Offset)(rest % n$0) * to$0, source += (Offset)(rest % n$0) * from$0, rest /= "
        "n$0;\n",
        {k});
  return axes > 0 ? text + "target += (Offset)rest * to0, source += (Offset)rest * from0;" : text;
}

/// Neighbouring threads take neighbouring elements of the last axis.
inline Text strided_copy_kernel(const CopyForm& form) {
  return copy_kernel(form, fill(R"(
      for (i64 tile = GROUP * BLOCK * ITEMS; tile < count; tile += GROUPS * BLOCK * ITEMS) {
        const Size first = (Size)tile + LANE, last = (Size)count - 1;
        Offset targets[ITEMS];
        UNROLL for (int k = 0; k < ITEMS; ++k) {
          Size rest = first + k * BLOCK < last ? first + k * BLOCK : last;
          Offset target = 0, source = 0;
          $0
          held[k] = from[source], targets[k] = target;
        }
        UNROLL for (int k = 0; k < ITEMS; ++k) if (first + k * BLOCK <= last) to[targets[k]] = held[k];
      })",
                                {peel_axes(form.rank)}));
}

/// Reads tiles along the last axis but one and writes them along the last, so that both coalesce.
/// A tile's rows are padded to keep its columns out of one bank.
inline Text transpose_kernel(const CopyForm& form) {
  return copy_kernel(form, fill(R"(
      DECLARE_SHARED Unit tile[$4][$3 + $5];
      const Size down = (n$1 + $3 - 1) / $3, across = (n$2 + $4 - 1) / $4;
      for (i64 i = GROUP; i < count; i += GROUPS) {
        const Offset column = (Size)i % across * $4, row = (Size)i / across % down * $3;
        const Offset rows = n$1 - row, columns = n$2 - column;
        Size rest = (Size)i / across / down;
        Offset target = row * to$1 + column * to$2, source = row * from$1 + column * from$2;
        $0
        UNROLL for (int k = 0; k < ITEMS; ++k) {
          const int r = (LANE & $3 - 1) + k * BLOCK % $3, c = LANE / $3 + k * BLOCK / $3;
          if (r < rows && c < columns) held[k] = from[source + r * from$1 + c * from$2];
        }
        BARRIER();
        UNROLL for (int k = 0; k < ITEMS; ++k) {
          tile[LANE / $3 + k * BLOCK / $3][(LANE & $3 - 1) + k * BLOCK % $3] = held[k];
        }
        BARRIER();
        UNROLL for (int k = 0; k < ITEMS; ++k) {
          const int c = (LANE & $4 - 1) + k * BLOCK % $4, r = LANE / $4 + k * BLOCK / $4;
          if (r < rows && c < columns) to[target + r * to$1 + c * to$2] = tile[c][r];
        }
      })",
                                {peel_axes(form.rank - 2), form.rank - 2, form.rank - 1, form.down,
                                 form.across, std::max(1, 32 / form.across)}));
}

}  // namespace weft::gpu
