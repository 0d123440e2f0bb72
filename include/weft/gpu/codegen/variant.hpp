#pragma once

#include <array>
#include <compare>
#include <weft/gpu/analysis/nest.hpp>

namespace weft::gpu {

/// One way to run a nest. The sizes of a call choose it, and each one that is chosen is compiled.
struct Variant {
  /// A thread's iterations in one tile: `count` of them, in runs of consecutive ones.
  struct Items {
    int count = 1;
    int run = 1;

    auto operator<=>(const Items&) const = default;
  };

  Id loop;
  int block;
  int depth = 1;           ///< How many perfectly nested loops become one.
  bool together = false;   ///< A block, not a thread, takes each iteration.
  bool one_chunk = false;  ///< There is a block for each chunk.
  Items items{};
  int row_items = 1;    ///< Consecutive ones for a thread, along the last axis of a flattened nest.
  int inner_items = 1;  ///< For a thread in one tile of the inner loops that a block shares.
  int square = 0;       ///< If the nest is tiled, the side of a thread's square of results.
  bool given = false;   ///< The sums of its Product have been computed already.

  int bins = 0;  ///< The room in shared memory for each accumulator in `binned`.
  unsigned binned = 0;
  int hot_bins = 0;      ///< If not 0, how many bins of the first accumulator a block may keep.
  int shared_bytes = 0;  ///< What is left for temporaries and for staging stores.

  bool narrow = false;                          ///< Its Indices fit 32 bits.
  bool aligned = false;                         ///< Every buffer starts at a multiple of 16 bytes.
  std::array<int, Nest::most_listed> shapes{};  ///< The values of the nest's; 0 if not built in.
  std::array<int, Nest::most_listed> rooms{};   ///< Cells for its temporaries; 0 for the heap.
  int private_bytes = 0;                        ///< For those that belong to one thread.

  bool aliased = false;  ///< A buffer that it writes is also one that it reads.
  bool defers = false;   ///< It lists the rows that are too long for it.
  bool listed = false;   ///< It runs the rows that another listed.
  bool sliced =
      false;  ///< It runs a part of the iterations, and its folds go on from the last part.

  auto operator<=>(const Variant&) const = default;
};

}  // namespace weft::gpu
