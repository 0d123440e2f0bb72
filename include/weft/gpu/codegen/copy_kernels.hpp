#pragma once

#include <weft/gpu/codegen/scalars.hpp>

// Copies between layouts. The parameters are the two addresses, the number of elements or tiles,
// then each axis's extent and its strides in the destination and the source, outermost first.
namespace weft::gpu {

inline constexpr int transpose_tile = 32;

inline Text copy_kernel(int block, Type unit, int rank, const char* declarations,
                        const char* body) {
  Text axes;
  for (int k = 0; k < rank; ++k) axes += fill(", i64 n$0, i64 to$0, i64 from$0", {k});
  return indented(fill(R"(#define BLOCK $0
      KERNEL(BUFFER(GLOBAL $1* __restrict__, to), BUFFER(GLOBAL const $1* __restrict__, from),
             i64 count$2) {
        LOCATE(to)
        LOCATE(from)
        $3
        $4
      })",
                       {block, type_name(unit), axes, declarations, body}));
}

/// Takes the indices of the first `axes` axes from `rest`, and adds their offsets.
inline Text peel_axes(int axes) {
  Text text;
  for (int k = axes - 1; k > 0; --k)
    text += fill(
        "target += (i64)(rest % n$0) * to$0, source += (i64)(rest % n$0) * from$0, rest /= n$0;\n",
        {k});
  return axes > 0 ? text + "target += (i64)rest * to0, source += (i64)rest * from0;" : text;
}

/// Neighbouring threads take neighbouring elements of the last axis.
inline Text strided_copy_kernel(int block, Type unit, int rank) {
  return copy_kernel(block, unit, rank, "",
                     fill(R"(
      for (i64 i = GROUP * BLOCK + LANE; i < count; i += GROUPS * BLOCK) {
        u64 rest = i;
        i64 target = 0, source = 0;
        $0
        to[target] = from[source];
      })",
                          {peel_axes(rank)})
                         .c_str());
}

/// Reads tiles along the last axis but one and writes them along the last, so that both coalesce.
/// A tile's rows are padded to keep its columns out of one bank.
inline Text transpose_kernel(int block, Type unit, int rank) {
  return copy_kernel(
      block, unit, rank,
      fill("DECLARE_SHARED $0 tile[$1][$1 + 1];", {type_name(unit), transpose_tile}).c_str(),
      fill(R"(
      const u64 down = (n$1 + $3 - 1) / $3, across = (n$2 + $3 - 1) / $3;
      const int x = LANE % $3;
      for (i64 i = GROUP; i < count; i += GROUPS) {
        const i64 column = i % across * $3, row = i / across % down * $3;
        u64 rest = i / across / down;
        i64 target = row * to$1 + column * to$2, source = row * from$1 + column * from$2;
        $0
        BARRIER();
        UNROLL for (int k = 0; k < $3; k += BLOCK / $3) {
          const int y = k + LANE / $3;
          if (row + x < n$1 && column + y < n$2) {
            tile[y][x] = from[source + x * from$1 + y * from$2];
          }
        }
        BARRIER();
        UNROLL for (int k = 0; k < $3; k += BLOCK / $3) {
          const int y = k + LANE / $3;
          if (row + y < n$1 && column + x < n$2) to[target + y * to$1 + x * to$2] = tile[x][y];
        }
      })",
           {peel_axes(rank - 2), rank - 2, rank - 1, transpose_tile})
          .c_str());
}

}  // namespace weft::gpu
