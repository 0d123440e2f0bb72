// The parallel loop shapes that the C++ peers share.
#pragma once

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>
#include <tbb/task_arena.h>

#include <functional>

#include "harness/data.hpp"

namespace bench {

using Range = tbb::blocked_range<Index>;

// Divides every 1-D size, and keeps float sums accurate.
inline constexpr Index block = 1 << 14;

inline Index thread_count() { return tbb::this_task_arena::max_concurrency(); }

void for_each_index(Index n, auto body) { tbb::parallel_for(Index{0}, n, body); }

// Calls body(thread, begin, end) for one equal share of [0, n) per thread.
void for_each_share(Index n, auto body) {
  const Index threads = thread_count();
  tbb::parallel_for(
      Index{0}, threads, [&](Index t) { body(t, n * t / threads, n * (t + 1) / threads); },
      tbb::static_partitioner());
}

double parallel_sum(Index n, auto term) {
  const auto add_blocks = [&](const Range& blocks, double total) {
    for (Index b = blocks.begin(); b < blocks.end(); ++b) {
      float part = 0;
      for (Index i = b * block; i < (b + 1) * block; ++i) part += term(i);
      total += part;
    }
    return total;
  };
  return tbb::parallel_reduce(Range(0, n / block), 0.0, add_blocks, std::plus());
}

}  // namespace bench
