#pragma once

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
  int block = 256;                         ///< Threads in a block: 32, 64, 128 or 256.
  int resident_threads = 2048;             ///< How many one compute unit holds.
  int waves = 4;                           ///< A grid fills the device at most this many times.
  int scan_bytes = 64;                     ///< Of a scan's elements, for one thread in one tile.
  int register_bytes = 256;                ///< For the results that one thread has of a tile.
  int histogram_bytes = 32 << 10;          ///< Shared memory for a block's bins.
  std::int64_t scratch_bytes = 256 << 20;  ///< For all the rows in flight; more means fewer rows.

  /// The longest irregular row for a thread, a warp and a block. A longer one gets the whole GPU.
  std::int64_t thread_row = 32;
  std::int64_t warp_row = 2048;
  std::int64_t block_row = 1 << 17;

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
  static constexpr int tiny_work_bits = 14;  ///< `best` runs fewer iterations on the CPU unasked.

  void validate() const {
    if (block != 32 && block != 64 && block != 128 && block != 256)
      throw DeviceError("a block of " + std::to_string(block) +
                        " threads is not supported; use 32, 64, 128 or 256");
    if (resident_threads < block || waves < 1 || scratch_bytes < 1 || bytes_per_access < 1 ||
        !(launch_cost > 0))
      throw DeviceError(
          "the tuning's sizes and costs must be positive, and a compute unit must hold a block");
  }
};

}  // namespace weft::gpu
