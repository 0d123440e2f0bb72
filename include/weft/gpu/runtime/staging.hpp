#pragma once

#include <mutex>
#include <weft/gpu/drivers/driver.hpp>
#include <weft/memory/copy.hpp>

namespace weft::gpu {

/// Moves ordinary host memory through a pair of pinned buffers: the cores copy one piece while the
/// device moves the one before. A driver would do the copying on one core.
class Staging {
 public:
  explicit Staging(Driver& driver) : driver_(driver) {}

  /// Both have finished when they return. Fewer bytes than `least` go straight to the driver.
  void upload(Stream stream, Address to, const std::byte* from, std::size_t bytes,
              std::size_t least) {
    const Pair pair(*this, from, bytes, least);
    if (!pair.memory) driver_.upload(stream, to, from, bytes);
    for (std::size_t at = 0; pair.memory && at < bytes; at += pair.piece) {
      copy(pair.half(at), from + at, pair.length(at));
      if (at > 0) driver_.synchronize(stream);
      driver_.upload(stream, to + at, pair.half(at), pair.length(at));
    }
    driver_.synchronize(stream);
  }

  void download(Stream stream, std::byte* to, Address from, std::size_t bytes, std::size_t least) {
    const Pair pair(*this, to, bytes, least);
    driver_.download(stream, pair.memory ? pair.half(0) : to, from,
                     pair.memory ? pair.length(0) : bytes);
    driver_.synchronize(stream);
    for (std::size_t at = 0; pair.memory && at < bytes; at += pair.piece) {
      const std::size_t next = at + pair.piece;
      if (next < bytes) driver_.download(stream, pair.half(next), from + next, pair.length(next));
      copy(to + at, pair.half(at), pair.length(at));
      if (next < bytes) driver_.synchronize(stream);
    }
  }

 private:
  static constexpr std::size_t largest_piece = 8 << 20;

  // Two buffers, for as long as one transfer takes; or none.
  struct Pair {
    Staging& owner;
    std::size_t bytes;
    std::size_t piece;
    std::byte* memory = nullptr;

    Pair(Staging& of, const void* host, std::size_t total, std::size_t least)
        : owner(of),
          bytes(total),
          piece(std::min(largest_piece, std::max(least / 2, total / 16) + 64) / 64 * 64) {
      if (bytes < least || owner.driver_.is_pinned(host)) return;
      const std::lock_guard lock(owner.mutex_);
      if (owner.spare_.empty()) owner.spare_.push_back(owner.driver_.pin(2 * largest_piece));
      memory = owner.spare_.back();
      owner.spare_.pop_back();
    }
    Pair(const Pair&) = delete;
    Pair& operator=(const Pair&) = delete;
    ~Pair() {
      if (!memory) return;
      const std::lock_guard lock(owner.mutex_);
      owner.spare_.push_back(memory);
    }

    std::byte* half(std::size_t at) const { return memory + at / piece % 2 * piece; }
    std::size_t length(std::size_t at) const { return std::min(piece, bytes - at); }
  };

  static void copy(std::byte* to, const std::byte* from, std::size_t bytes) {
    const auto count = static_cast<std::int64_t>(bytes);
    const std::int64_t dense = 1;
    memory::copy({to, 1, 1, &count, &dense}, {const_cast<std::byte*>(from), 1, 1, &count, &dense},
                 true);
  }

  Driver& driver_;
  std::mutex mutex_;
  std::vector<std::byte*> spare_;
};

}  // namespace weft::gpu
