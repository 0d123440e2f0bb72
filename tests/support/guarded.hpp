// Memory beside pages that fault when touched.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <memory>
#include <new>

namespace support {

enum class Touching { PageAfter, PageBefore };

// Zeroed bytes that end, or start, exactly at such a page.
inline std::shared_ptr<std::byte> guarded(std::size_t bytes, Touching side) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t usable = (bytes + page - 1) / page * page;
  const std::size_t whole = usable + 2 * page;
  void* const mapping = mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  std::byte* const first = static_cast<std::byte*>(mapping) + page;
  if (mprotect(first, usable, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  return {side == Touching::PageAfter ? first + usable - bytes : first,
          [=](std::byte*) { munmap(mapping, whole); }};
}

}  // namespace support
