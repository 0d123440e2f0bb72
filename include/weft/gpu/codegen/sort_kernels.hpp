#pragma once

#include <weft/gpu/codegen/scalars.hpp>

// One pass of a stable radix sort, by a byte of the keys. The keys are cut into chunks: one kernel
// counts each chunk's digits, one turns the counts into places, and one deals the chunks out.
namespace weft::gpu {

inline constexpr int digits = 256;

struct SortForm {
  int block;
  int items;  ///< For one thread in one tile.
  Type key;
  bool indices;  ///< The keys' first positions move with them.
};

/// DIGIT orders the bits of keys as their values: NaN last, and both zeros alike.
inline Text sort_kernel(const SortForm& form, const Text& parameters, const Text& body) {
  const char* const order =
      ir::is_float(form.key)
          ? "((x & ~SIGN) > TOP ? ~(Key)0 : (x & ~SIGN) == 0 ? SIGN : x & SIGN ? ~x : x | SIGN)"
      : ir::is_signed(form.key) ? "(x ^ SIGN)"
                                : "x";
  return indented(
      fill(R"(#define BLOCK $0
      #define ITEMS $1
      typedef $2 Key;
      #define SIGN ((Key)1 << 8 * sizeof(Key) - 1)
      #define TOP $3
      #define DIGIT(x) ((int)((Key)$4 >> (int)shift) & 255)
      KERNEL(i64 count, i64 chunk_size, i64 chunks, i64 shift, BUFFER(GLOBAL i64*, places),
             BUFFER(GLOBAL const Key* __restrict__, from)$5) {
        LOCATE(places)
        LOCATE(from)
        DECLARE_SHUFFLES
        $6
      })",
           {form.block, form.items, type_name(bits_of(form.key)),
            literal(bits_of(form.key), ir::highest(form.key)), order, parameters, body}));
}

/// The block's first warp replaces `count` cells with the sums before them. Its last thread is left
/// with the whole `sum`.
inline Text prefix_sums(const char* type, const char* cells, const Piece& count) {
  return fill(R"(
      const int each = (int)($2 + 31) / 32;
      const int stop = LANE >= 32 ? 0 : (LANE + 1) * each < $2 ? (LANE + 1) * each : (int)$2;
      $0 own = 0;
      for (int at = LANE * each; at < stop; ++at) own += $1[at];
      $0 sum = own;
      UNROLL for (int distance = 1; distance < 32; distance *= 2) {
        $0 earlier;
        SHUFFLE_UP($0, earlier, sum, distance);
        if (LANE % 32 >= distance) sum += earlier;
      }
      sum -= own;
      for (int at = LANE * each; at < stop; ++at) own = $1[at], $1[at] = sum, sum += own;)",
              {type, cells, count});
}

/// `places` gets a row of counts for each digit.
inline Text count_digits_kernel(const SortForm& form) {
  return sort_kernel(form, "", R"(
      DECLARE_SHARED u32 seen[256][8];
      for (int at = LANE; at < 256 * 8; at += BLOCK) seen[at / 8][at % 8] = 0;
      BARRIER();
      const i64 end = count - GROUP * chunk_size < chunk_size ? count : (GROUP + 1) * chunk_size;
      for (i64 first = GROUP * chunk_size + LANE; first < end; first += BLOCK * ITEMS) {
        const int left = end - first < BLOCK * ITEMS ? (int)(end - first) : BLOCK * ITEMS;
        Key keys[ITEMS];
        UNROLL for (int k = 0; k < ITEMS; ++k) keys[k] = k * BLOCK < left ? from[first + k * BLOCK] : 0;
        UNROLL for (int k = 0; k < ITEMS; ++k) {
          if (k * BLOCK < left) atom_add(&seen[DIGIT(keys[k])][LANE % 8], 1u);
        }
      }
      BARRIER();
      for (int digit = LANE; digit < 256; digit += BLOCK) {
        i64 sum = 0;
        for (int k = 0; k < 8; ++k) sum += seen[digit][k];
        places[digit * chunks + GROUP] = sum;
      })");
}

/// A warp for each digit. The digits' totals go after the rows.
inline Text place_digits_kernel(const SortForm& form) {
  return sort_kernel(form, "",
                     "GLOBAL i64* const row = places + GROUP * chunks;" +
                         prefix_sums("i64", "row", "chunks") +
                         "\nif (LANE == 31) places[256 * chunks + GROUP] = sum;");
}

/// A tile is put in order in shared memory first, so that each digit's run is written in one piece.
/// Items beyond the end take the last digit, and so stay last.
inline Text deal_digits_kernel(const SortForm& form) {
  const char* const indices = R"(BARRIER();
        UNROLL for (int k = 0; k < ITEMS; ++k) if (first + k * 32 < left) {
          staged[place[k]] = shift == 0 ? tile + first + k * 32 : from_order[tile + first + k * 32];
        }
        BARRIER();
        UNROLL for (int k = 0; k < ITEMS; ++k) if (k * BLOCK + LANE < left) {
          to_order[cursors[dealt[k]] + k * BLOCK + LANE] = staged[k * BLOCK + LANE];
        })";
  const char* const parameters =
      form.indices
          ? ", BUFFER(GLOBAL const i64* __restrict__, from_order), BUFFER(GLOBAL i64*, to_order)"
          : "";
  return sort_kernel(form, Text(", BUFFER(GLOBAL Key*, to)") + parameters,
                     fill(R"(
      LOCATE(to)
      $0
      DECLARE_SHARED $1 staged[BLOCK * ITEMS];
      DECLARE_SHARED int seen[BLOCK / 32][256];
      DECLARE_SHARED int starts[257];
      DECLARE_SHARED i64 cursors[256];
      for (int digit = LANE; digit < 256; digit += BLOCK) cursors[digit] = places[256 * chunks + digit];
      BARRIER();
      {
        $2
      }
      BARRIER();
      for (int digit = LANE; digit < 256; digit += BLOCK) cursors[digit] += places[digit * chunks + GROUP];
      const int warp = LANE / 32, first = warp * 32 * ITEMS + LANE % 32;
      const i64 end = count - GROUP * chunk_size < chunk_size ? count : (GROUP + 1) * chunk_size;
      for (i64 tile = GROUP * chunk_size; tile < end; tile += BLOCK * ITEMS) {
        const int left = end - tile < BLOCK * ITEMS ? (int)(end - tile) : BLOCK * ITEMS;
        Key keys[ITEMS];
        int place[ITEMS];
        UNROLL for (int k = 0; k < ITEMS; ++k) keys[k] = first + k * 32 < left ? from[tile + first + k * 32] : 0;
        for (int digit = LANE % 32; digit < 256; digit += 32) seen[warp][digit] = 0;
        UNROLL for (int k = 0; k < ITEMS; ++k) {
          const int digit = first + k * 32 < left ? DIGIT(keys[k]) : 255;
          u32 peers;
          MATCH(peers, digit);
          const int ahead = (int)popcount((u64)(peers & (1u << LANE % 32) - 1));
          WARP_BARRIER();
          place[k] = seen[warp][digit] + ahead;
          WARP_BARRIER();
          if (peers >> LANE % 32 == 1) seen[warp][digit] = place[k] + 1;
        }
        BARRIER();
        for (int digit = LANE; digit < 256; digit += BLOCK) {
          int sum = 0;
          UNROLL for (int k = 0; k < BLOCK / 32; ++k) {
            const int own = seen[k][digit];
            seen[k][digit] = sum, sum += own;
          }
          starts[digit] = sum;
        }
        BARRIER();
        $3
        if (LANE == 31) starts[256] = sum;
        BARRIER();
        for (int digit = LANE; digit < 256; digit += BLOCK) cursors[digit] -= starts[digit];
        UNROLL for (int k = 0; k < ITEMS; ++k) if (first + k * 32 < left) {
          place[k] += starts[DIGIT(keys[k])] + seen[warp][DIGIT(keys[k])];
          staged[place[k]] = keys[k];
        }
        BARRIER();
        int dealt[ITEMS];
        UNROLL for (int k = 0; k < ITEMS; ++k) if (k * BLOCK + LANE < left) {
          const Key key = (Key)staged[k * BLOCK + LANE];
          dealt[k] = DIGIT(key);
          to[cursors[dealt[k]] + k * BLOCK + LANE] = key;
        }
        $4
        BARRIER();
        for (int digit = LANE; digit < 256; digit += BLOCK) cursors[digit] += starts[digit + 1];
      })",
                          {form.indices ? "LOCATE(from_order)\nLOCATE(to_order)" : "",
                           form.indices ? "u64" : "Key", prefix_sums("i64", "cursors", digits),
                           prefix_sums("int", "starts", digits), form.indices ? indices : ""}));
}

}  // namespace weft::gpu
