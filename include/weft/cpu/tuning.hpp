#pragma once

#include <cstdint>

// The numbers that the CPU back end was tuned to. Costs and work are in vector additions.
namespace weft::cpu::tuning {

// Sharing among threads.
inline constexpr double threaded_work = 60'000;  ///< Less stays on one thread.
inline constexpr double range_work = 20'000;     ///< The least in one range,
inline constexpr double most_ranges = 512;       ///< until there are this many.
inline constexpr double doubt = 64;  ///< How much more work a loop may hide in unknown trip counts.
inline constexpr double scan_bytes = 128 << 10;  ///< What a scan keeps in cache between passes.
inline constexpr double work_per_private_byte = 0.5;  ///< What makes a copy of the bins worth it.
inline constexpr double private_bytes = 32 << 20;     ///< For all the copies of inexact bins.
inline constexpr double most_copies = 64;
inline constexpr std::int64_t merged_cells = 1 << 17;
inline constexpr int most_owners = 8;

// Memory.
inline constexpr std::int64_t shortest_streamed_row =
    2048;  ///< That need not start on a cache line.
inline constexpr std::int64_t cached_bins = 1 << 16;
inline constexpr std::int64_t prefetch_distance = 512;  ///< In elements.
inline constexpr std::int64_t longest_prefetched_row = 1 << 15;
inline constexpr std::int64_t longest_panel = 1 << 16;  ///< In steps.
inline constexpr std::int64_t tile_rows = 252;          ///< That share one staged panel.
inline constexpr std::int64_t window =
    1024;  ///< Of a ragged gather. Rows over half as long do without.
inline constexpr std::int64_t shortest_part = 512;  ///< Of a reduction that is split.
inline constexpr std::int64_t skewed_bytes =
    704 << 10;                           ///< What a stencil keeps in cache from step to step,
inline constexpr int deepest_skew = 32;  ///< for at most this many kernels.
inline constexpr std::int64_t transposed_rows = 256;

// Sorting.
inline constexpr std::int64_t sorted_in_cache = 384 << 10;  ///< In bytes.
inline constexpr std::int64_t most_buckets = 1024;

// Choosing among versions of a nest.
inline constexpr int gather_cost = 40;
inline constexpr int scatter_cost = 48;
inline constexpr int staging_cost = 6;  ///< Of a pack that is transposed.
inline constexpr int cached_panel_rows = 256;
inline constexpr int widest_flat_stencil = 64;
inline constexpr int across_lanes_cost = 10;  ///< Of reducing a pack to a scalar.
inline constexpr int loop_cost = 5;           ///< Of starting a loop.
inline constexpr int unknown_trips = 24;      ///< Of a loop whose length is not yet known.
inline constexpr std::int64_t longest_lane_sum = 1 << 18;  ///< Longer float sums must be blocked.
inline constexpr std::int64_t longest_private = 1 << 11;   ///< Of an array that each lane has.
inline constexpr std::int64_t shortest_task = 1 << 14;     ///< A shorter inner loop runs inline.
inline constexpr int longest_repeated_body = 1000;  ///< In nodes. Masks cost a longer one nothing.
inline constexpr int large_program = 100;           ///< In nodes.
inline constexpr int longest_unrolled = 4;

}  // namespace weft::cpu::tuning
