#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

namespace weft::memory {

struct Block {
  void* start = nullptr;
  std::size_t bytes = 0;
};

/// Keeps large blocks after they are freed, because faulting in fresh pages costs more than most
/// kernels. It holds at most `limit()` bytes and drops the oldest blocks first.
class Pool {
 public:
  static constexpr std::size_t least_bytes = std::size_t{128} << 10;

  static Pool& instance() {
    // Never destroyed, so that arrays with static storage can still return their memory.
    alignas(Pool) static std::byte storage[sizeof(Pool)];
    static Pool* const pool = new (storage) Pool;
    return *pool;
  }

  /// A sixteenth of the machine's memory.
  static std::size_t limit() {
    static const auto bytes =
        static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) / 16 * sysconf(_SC_PAGESIZE));
    return bytes;
  }

  Block acquire(std::size_t bytes) {
    const std::size_t unit = bytes >= huge_page ? huge_page : least_bytes / 2;
    bytes = (bytes + unit - 1) / unit * unit;
    if (const Block kept = reuse(bytes); kept.start) return kept;
    Block fresh = map(bytes);
    if (!fresh.start) {
      trim(0);
      fresh = map(bytes);
    }
    if (!fresh.start) throw std::bad_alloc();
    return fresh;
  }

  void release(Block block) {
    const std::lock_guard lock(mutex_);
    if (block.bytes > limit()) {
      munmap(block.start, block.bytes);
      return;
    }
    while (count_ == slots || held_ + block.bytes > limit()) drop_oldest();
    blocks_[count_++] = block;
    held_ += block.bytes;
  }

  /// Gives memory back to the system until no more than `bytes` are held.
  void trim(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    while (held_ > bytes) drop_oldest();
  }

 private:
  static constexpr std::size_t huge_page = std::size_t{2} << 20;
  static constexpr int slots = 256;

  static Block map(std::size_t bytes) {
    const std::size_t slack = bytes >= huge_page ? huge_page : 0;
    void* const raw =
        mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (raw == MAP_FAILED) return {};
    if (slack == 0) return {raw, bytes};
    const std::size_t lead = (0 - reinterpret_cast<std::uintptr_t>(raw)) % huge_page;
    std::byte* const start = static_cast<std::byte*>(raw) + lead;
    if (lead > 0) munmap(raw, lead);
    munmap(start + bytes, slack - lead);
#ifdef MADV_HUGEPAGE
    madvise(start, bytes, MADV_HUGEPAGE);
#endif
    return {start, bytes};
  }

  // The tightest block that wastes at most half; of equals, the one most likely to be in cache.
  Block reuse(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    int best = -1;
    for (int k = 0; k < count_; ++k)
      if (blocks_[k].bytes >= bytes && blocks_[k].bytes / 2 <= bytes &&
          (best < 0 || blocks_[k].bytes <= blocks_[best].bytes))
        best = k;
    return best < 0 ? Block{} : remove(best);
  }

  Block remove(int position) {
    const Block block = blocks_[position];
    for (int k = position + 1; k < count_; ++k) blocks_[k - 1] = blocks_[k];
    --count_;
    held_ -= block.bytes;
    return block;
  }

  void drop_oldest() {
    const Block block = remove(0);
    munmap(block.start, block.bytes);
  }

  std::mutex mutex_;
  Block blocks_[slots];
  int count_ = 0;
  std::size_t held_ = 0;
};

/// Owns uninitialised memory that is aligned to a cache line.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t bytes) { reserve(bytes); }
  Buffer(Buffer&& other) noexcept : block_(std::exchange(other.block_, {})) {}
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~Buffer() {
    if (block_.start) release();
  }

  std::byte* data() const {
    auto* const start = static_cast<std::byte*>(block_.start);
    return start + (0 - reinterpret_cast<std::uintptr_t>(start)) % line;
  }
  std::size_t capacity() const { return block_.bytes; }

  /// Makes room for `bytes`. The contents are lost if it has to grow.
  std::byte* reserve(std::size_t bytes) {
    if (bytes > block_.bytes) grow(bytes);
    return data();
  }

  [[gnu::noinline]] void release() {
    const Block block = std::exchange(block_, {});
    if (block.bytes >= Pool::least_bytes)
      Pool::instance().release(block);
    else
      std::free(block.start);
  }

 private:
  static constexpr std::size_t line = 64;

  [[gnu::noinline]] void grow(std::size_t bytes) {
    release();
    if (bytes >= Pool::least_bytes) {
      block_ = Pool::instance().acquire(bytes);
    } else {
      // Aligning by hand is several times faster than aligned_alloc.
      void* const start = std::malloc(bytes + line);
      if (!start) throw std::bad_alloc();
      block_ = {start, bytes};
    }
  }

  Block block_;
};

}  // namespace weft::memory

namespace weft {

/// Gives the memory that Weft keeps for reuse back to the system.
inline void release_memory() { memory::Pool::instance().trim(0); }

}  // namespace weft
