#pragma once

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <cstdint>

// All that Weft asks of oneTBB, behind one type-erased call so that its templates compile once.
namespace weft::detail {

inline int thread_count() { return tbb::this_task_arena::max_concurrency(); }

inline void parallel_for(std::int64_t count, void (*task)(const void*, std::int64_t),
                         const void* context) {
  // A context of its own, so that cancelling the caller's tasks cannot leave a result half written.
  tbb::task_group_context uncancelled(tbb::task_group_context::isolated);
  tbb::parallel_for(
      tbb::blocked_range<std::int64_t>(0, count),
      [=](const tbb::blocked_range<std::int64_t>& range) {
        for (std::int64_t k = range.begin(); k < range.end(); ++k) task(context, k);
      },
      tbb::auto_partitioner(), uncancelled);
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
