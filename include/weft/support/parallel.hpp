#pragma once

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cstdint>

// All that Weft asks of oneTBB, behind one type-erased call so that its templates compile once.
namespace weft::detail {

inline int thread_count() { return tbb::this_task_arena::max_concurrency(); }

/// Each thread starts on the same share of the tasks every time, so it finds its data of the last
/// loop in its cache. Then it helps with the other shares.
inline void parallel_for(std::int64_t count, void (*task)(const void*, std::int64_t),
                         const void* context) {
  struct alignas(64) Share {
    std::int64_t next;
    std::int64_t end;
  };
  constexpr int most_shares = 64;
  const int workers = static_cast<int>(std::min<std::int64_t>(count, thread_count()));
  const int share_count = std::min(workers, most_shares);
  Share shares[most_shares];
  for (int k = 0; k < share_count; ++k)
    shares[k] = {count * k / share_count, count * (k + 1) / share_count};

  // A context of its own, so that cancelling the caller's tasks cannot leave a result half written.
  tbb::task_group_context group(tbb::task_group_context::isolated);
  const auto work = [&](const tbb::blocked_range<int>& own) {
    const int first = own.begin() * share_count / workers;
    for (int turn = 0; turn < share_count; ++turn) {
      Share& share = shares[(first + turn) % share_count];
      const std::atomic_ref next(share.next);
      while (next.load(std::memory_order_relaxed) < share.end &&
             !group.is_group_execution_cancelled())
        if (const std::int64_t k = next++; k < share.end) task(context, k);
    }
  };
  tbb::parallel_for(tbb::blocked_range<int>(0, workers), work, tbb::static_partitioner(), group);
}

/// Calls `task(k)` for each k below `count`: in the current arena if `threaded`, else in order.
template <class F>
void for_each_task(std::int64_t count, bool threaded, const F& task) {
  if (threaded && count > 1)
    parallel_for(
        count, [](const void* f, std::int64_t k) { (*static_cast<const F*>(f))(k); }, &task);
  else
    for (std::int64_t k = 0; k < count; ++k) task(k);
}

}  // namespace weft::detail
