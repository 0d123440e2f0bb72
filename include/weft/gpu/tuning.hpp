#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <weft/support/error.hpp>

namespace weft::gpu {

inline constexpr int warp = 32;

/// The speed of a machine, in seconds.
struct Rates {
  double launch;            ///< Or a small transfer, with the wait for it.
  double byte;              ///< Between the host and the device.
  double device_operation;  ///< With all threads busy.
  double host_operation;
};

/// Every number that trades one resource for another. None changes what a program means, though
/// they decide how floats are grouped. They follow from Hopper's limits, not from measurements.
struct Tuning {
  int block = 256;              ///< Threads in a block: 32, 64, 128 or 256.
  int resident_threads = 2048;  ///< How many one compute unit holds.
  int resident_blocks = 32;
  int waves = 32;                  ///< A grid fills the device at most this many times...
  int fold_waves = 4;              ///< ...or this many, if its blocks' results have to be folded.
  int load_bytes = 64;             ///< What a thread tries to have in flight at once...
  double unrolled_cost = 512;      ///< ...if its items then cost no more than this.
  int scan_bytes = 64;             ///< Of a scan's elements, for one thread in one tile.
  int register_bytes = 256;        ///< For the results that one thread has of a tile.
  int histogram_bytes = 32 << 10;  ///< Shared memory for a block's bins.
  int hot_bins =
      1024;  ///< Of bins that do not fit there, how many a block may keep: a power of two.
  int tile_bytes = 16 << 10;               ///< For a tile of a transposition.
  int sort_items = 16;                     ///< Keys for one thread in one tile of a sort.
  std::int64_t scratch_bytes = 256 << 20;  ///< For all the rows in flight; more means fewer rows.

  /// The longest irregular row for a thread, a warp and a block. A longer one gets the whole GPU.
  std::int64_t thread_row = 32;
  std::int64_t warp_row = 2048;
  std::int64_t block_row = 1 << 17;

  /// A nest of this much work gets a kernel of its own for its small sizes, with its rows'
  /// temporaries on the chip.
  double special_work = 1e8;
  int small_size = 32;
  int private_bytes = 1024;  ///< For the temporaries of one thread...
  int room_bytes = 128;      ///< ...and for one of a block, for each of its threads.

  double library_product = 1 << 24;       ///< The fewest multiplications that go to cuBLASLt.
  std::int64_t library_bytes = 32 << 20;  ///< Its workspace.
  std::int64_t replay_steps = 64;         ///< The shortest loop that is replayed.

  // Transfers.
  std::int64_t staged_bytes = 1 << 20;  ///< The least that goes through pinned memory.
  std::int64_t slice_bytes = 64 << 20;  ///< What travels for one slice of a streamed loop.
  double memory_share = 0.9;    ///< A step that needs more of the device's memory is streamed.
  bool share_with_gpu = true;   ///< Use host memory in place, on a GPU that shares it...
  bool share_with_cpu = false;  ///< ...and on a CPU device, which otherwise stands in for a card.

  // Costs, in one thread's additions.
  double access_cost = 4;      ///< When neighbouring threads touch neighbouring addresses...
  double scattered_cost = 32;  ///< ...and when they do not.
  double barrier_cost = 20;
  double launch_cost = 2000;
  double unknown_trips = 32;  ///< Assumed of a loop whose length depends on the data.

  // Placement.
  int single_accesses =
      4;  ///< The host takes an array once it has used this many elements of it...
  std::int64_t bytes_per_access = 256 << 10;  ///< ...and one more for each so many bytes.
  double brief_loop = 8;  ///< A sequential loop of no more steps leaves its arrays where they are.
  Rates typical_rates{5e-6, 4e-11, 4e-13,
                      1e-10};                ///< For sequential loops. `best` measures its own.
  static constexpr int tiny_work_bits = 21;  ///< `best` runs fewer operations on the CPU unasked.

  void validate() const {
    if (block != 32 && block != 64 && block != 128 && block != 256)
      throw DeviceError("a block of " + std::to_string(block) +
                        " threads is not supported; use 32, 64, 128 or 256");
    if (resident_threads < block ||
        std::min({resident_blocks, waves, fold_waves, sort_items}) < 1 ||
        std::min({scratch_bytes, bytes_per_access, staged_bytes, slice_bytes}) < 1 ||
        !(launch_cost > 0))
      throw DeviceError(
          "the tuning's sizes and costs must be positive, and a compute unit must hold a block");
    if (!std::has_single_bit(static_cast<unsigned>(hot_bins)))
      throw DeviceError("the tuning's hot_bins must be a power of two");
  }
};

}  // namespace weft::gpu
