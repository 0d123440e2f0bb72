// Runs code with a chosen number of TBB threads.
#pragma once

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <array>

namespace support {

inline constexpr std::array<int, 4> thread_counts{1, 2, 3, 64};

auto with_threads(int threads, auto call) {
  // Without this, TBB starts no more workers than the machine has cores.
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  return tbb::task_arena(threads).execute(call);
}

}  // namespace support
