#pragma once

#include <bit>
#include <list>
#include <mutex>
#include <utility>
#include <weft/gpu/drivers/driver.hpp>
#include <weft/support/error.hpp>

namespace weft::gpu {

/// Keeps device memory after it is freed, because drivers wait for the device to allocate. A block
/// is reused only on the stream that last had it, where work is in order, so nothing has to wait.
class Pool {
 public:
  struct Block {
    Address address = 0;
    std::size_t bytes = 0;
    Stream stream = nullptr;
  };

  explicit Pool(Driver& driver) : driver_(driver) {}

  Block acquire(Stream stream, std::size_t needed) {
    // Eight sizes to each power of two, so that similar requests find each other's blocks.
    const std::size_t unit = std::max<std::size_t>(512, std::bit_floor(needed) / 8);
    const std::size_t bytes = (needed + unit - 1) / unit * unit;
    if (const Block kept = reuse(stream, bytes); kept.address) return kept;
    Address address = driver_.allocate(bytes);
    if (!address) {
      trim(0);
      address = driver_.allocate(bytes);
    }
    if (!address)
      throw DeviceError(driver_.properties().name + " has no room for " + std::to_string(needed) +
                        " bytes");
    return {address, bytes, stream};
  }

  void release(const Block& block) {
    {
      const std::lock_guard lock(mutex_);
      kept_.push_front(block);
      held_ += block.bytes;
    }
    trim(static_cast<std::size_t>(driver_.properties().memory_bytes) / 4);
  }

  /// Frees the oldest blocks until no more than `bytes` are held.
  void trim(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    for (; held_ > bytes || kept_.size() > most_blocks; kept_.pop_back()) {
      driver_.free(kept_.back().address);
      held_ -= kept_.back().bytes;
    }
  }

 private:
  static constexpr std::size_t most_blocks = 1024;

  Block reuse(Stream stream, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    for (auto it = kept_.begin(); it != kept_.end(); ++it)
      if (it->bytes == bytes && it->stream == stream) {
        const Block block = *it;
        kept_.erase(it);
        held_ -= bytes;
        return block;
      }
    return {};
  }

  Driver& driver_;
  std::mutex mutex_;
  std::list<Block> kept_;
  std::size_t held_ = 0;
};

/// Owns uninitialised device memory. An empty one has the address 0.
class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  DeviceBuffer(Pool& pool, Stream stream, std::int64_t bytes) : pool_(&pool) {
    if (bytes > 0) block_ = pool.acquire(stream, static_cast<std::size_t>(bytes));
  }
  DeviceBuffer(DeviceBuffer&& other) noexcept
      : pool_(other.pool_), block_(std::exchange(other.block_, {})) {}
  DeviceBuffer& operator=(DeviceBuffer other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(block_, other.block_);
    return *this;
  }
  ~DeviceBuffer() {
    if (block_.address) pool_->release(block_);
  }

  Address address() const { return block_.address; }
  std::int64_t capacity() const { return static_cast<std::int64_t>(block_.bytes); }

 private:
  Pool* pool_ = nullptr;
  Pool::Block block_;
};

}  // namespace weft::gpu
