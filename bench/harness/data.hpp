// Storage for the benchmarks' arrays, and their random inputs.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <vector>

namespace bench {

using Index = std::int64_t;
using i32 = std::int32_t;
using u32 = std::uint32_t;

// A workload's sizes, in the order that its problem documents.
using Sizes = std::vector<Index>;

// Asks for transparent huge pages, as NumPy does.
template <class T>
struct HugePages {
  using value_type = T;
  static T* allocate(std::size_t n) {
    constexpr std::size_t page = 2 << 20;
    const std::size_t bytes = (n * sizeof(T) / page + 1) * page;
    void* memory = std::aligned_alloc(page, bytes);
    if (!memory) throw std::bad_alloc();
    madvise(memory, bytes, MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }
  static void deallocate(T* memory, std::size_t /*n*/) { std::free(memory); }
  bool operator==(const HugePages&) const = default;
};

template <class T>
using Vec = std::vector<T, HugePages<T>>;

Vec<float> normal(Index n, unsigned seed = 1);

// Uniform on low..high inclusive.
Vec<i32> integers(Index n, i32 low, i32 high);

// Uniform on (0, 1), with both ends excluded.
Vec<float> open_unit(Index n);

}  // namespace bench
