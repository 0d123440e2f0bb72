#pragma once

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

// Stores that bypass the caches, and so need not first read the line that they fill.
namespace weft::memory {

inline constexpr std::int64_t streamed_bytes = 24 << 20;  ///< Smaller results may stay in cache.

/// Makes such stores visible to other threads.
inline void drain_stores() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

/// Cache lines that will be read soon: `origin` plus each offset.
struct Upcoming {
  std::uintptr_t origin;
  const std::int64_t* next;
  const std::int64_t* end;

  void prefetch_one() {
    if (next < end)
      __builtin_prefetch(
          reinterpret_cast<const void*>(origin + static_cast<std::uintptr_t>(*next++)), 0, 2);
  }
};

/// Asks for the lines that some bytes cover only in part, and so cannot bypass the caches.
inline void prefetch_ends(std::uintptr_t start, std::size_t bytes) {
  for (const std::uintptr_t end : {start, start + bytes})
    if (end % 64 != 0) __builtin_prefetch(reinterpret_cast<const void*>(end), 1);
}

/// A memcpy whose whole cache lines bypass the caches. Memory is fastest when it reads and writes
/// at once, so each of them also prefetches a line.
inline void stream_bytes(std::byte* to, const std::byte* from, std::size_t bytes, Upcoming& given) {
  Upcoming reads = given;
  std::size_t done = 0;
#ifdef __x86_64__
  done = std::min(bytes, (0 - reinterpret_cast<std::uintptr_t>(to)) % 64);
  if (done > 0) std::memcpy(to, from, done);
  for (; done + 64 <= bytes; done += 64) {
    reads.prefetch_one();
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k)
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + done) + k,
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done) + k));
  }
#endif
  given = reads;
  if (done < bytes) std::memcpy(to + done, from + done, bytes - done);
}

}  // namespace weft::memory
