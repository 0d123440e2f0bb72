// Stands in for oneTBB's loop under ThreadSanitizer, which cannot see the synchronisation inside an
// uninstrumented libtbb. Weft's own then runs on plain threads.
#pragma once

#include <tbb/blocked_range.h>
#include <tbb/partitioner.h>
#include <tbb/task_group.h>

#include <future>
#include <vector>

namespace tbb {

template <class Body>
void parallel_for(const blocked_range<int>& range, const Body& body,
                  const static_partitioner& /*how*/, task_group_context& /*group*/) {
  std::vector<std::future<void>> workers;
  for (int k = range.begin(); k < range.end(); ++k)
    workers.push_back(std::async(std::launch::async, body, blocked_range<int>(k, k + 1)));
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace tbb
