#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>
#include <weft/cpu/machine.hpp>
#include <weft/cpu/tuning.hpp>
#include <weft/run/call.hpp>
#include <weft/run/raise.hpp>

// How a loop's iterations are shared among threads. Work is cut by its size alone, and partial
// results are joined in order, so results do not depend on the number of threads.
namespace weft::cpu {

struct Context;
class Skew;
using Function = void (*)(Word* frame, const Context& context);

/// Runs each of a program's outermost parallel loops in its place, to time it.
struct Timer {
  virtual void time(Id loop, Function kernel, Word* frame, const Context& context) = 0;

 protected:
  ~Timer() = default;
};

struct Context {
  const run::Call* call;
  const Failure* failures;
  bool threaded;
  Timer* timer = nullptr;
  Skew* skew = nullptr;
};

/// A buffer that a loop updates through a monoid. Its address and length are at `word` of the
/// frame.
struct Bins {
  int word;
  int element_bytes;
  void (*fill)(void* cells, std::int64_t count);
  void (*merge)(void* cells, const void* others, std::int64_t count);
};

struct Kernel {
  Sharing sharing;
  bool exact;  ///< Its results are the same however it is cut.
  int words;
  int scanned;     ///< Totals of scans,
  int folded;      ///< and of reductions.
  int bytes_read;  ///< By an iteration.
  Function body, summary, join_scans, join_folds;
  int bin_count;
  const Bins* bins;
};

/// One run of a kernel that is worth cutting up. The frame comes with the loop's whole range and
/// its start values, and gets the totals.
class Dispatch {
 public:
  Dispatch(const Kernel& kernel, Word* frame, const Context& context)
      : kernel_(kernel),
        frame_(frame),
        context_(context),
        n_(frame[word::end]),
        work_(from_word<double>(frame[word::work])) {}

  [[gnu::noinline]] void run() {
    switch (kernel_.sharing) {
      case Sharing::Ranges: return in_ranges();
      case Sharing::Chain: return in_chain();
      case Sharing::Private: return with_private_bins();
      default: return by_owners();
    }
  }

 private:
  // A task's own copy of the frame.
  class Frame {
   public:
    Frame(const Dispatch& whole, std::int64_t range) {
      const auto bytes = static_cast<std::size_t>(whole.kernel_.words) * sizeof(Word);
      if (bytes > sizeof near_) words_ = reinterpret_cast<Word*>(far_.reserve(bytes));
      std::memcpy(words_, whole.frame_, bytes);
      words_[word::begin] = range * whole.span_;
      words_[word::end] = std::min(whole.n_, (range + 1) * whole.span_);
      words_[word::carried] = range == 0 ? 1 : 0;
    }
    Word* data() { return words_; }

   private:
    Word near_[128];
    memory::Buffer far_;
    Word* words_ = near_;
  };

  static void copy_words(Word* to, const Word* from, int count) { std::copy_n(from, count, to); }
  int threads() const { return context_.threaded ? detail::thread_count() : 1; }

  void cut(double wanted_ranges) {
    const std::int64_t granule = frame_[word::granule];
    const auto span =
        static_cast<std::int64_t>(static_cast<double>(n_) / std::max(wanted_ranges, 1.0));
    span_ = std::min(n_, (span / granule + 1) * granule);
    ranges_ = (n_ + span_ - 1) / span_;
    partials_.reserve(static_cast<std::size_t>(ranges_ * kernel_.folded) * sizeof(Word));
  }

  Word* folds_in(Word* frame) const { return frame + word::totals + kernel_.scanned; }
  Word* partial(std::int64_t range) const {
    return reinterpret_cast<Word*>(partials_.data()) + range * kernel_.folded;
  }

  void run_range(Frame& frame, std::int64_t range, const Context& context) const {
    kernel_.body(frame.data(), context);
    memory::drain_stores();
    copy_words(partial(range), folds_in(frame.data()), kernel_.folded);
  }

  void join_partials() const {
    if (kernel_.folded == 0) return;
    copy_words(folds_in(frame_), partial(0), kernel_.folded);
    for (std::int64_t range = 1; range < ranges_; ++range) {
      copy_words(folds_in(frame_) + kernel_.scanned + kernel_.folded, partial(range),
                 kernel_.folded);
      kernel_.join_folds(frame_, context_);
    }
  }

  void in_ranges() {
    cut(std::min(work_ / tuning::range_work, tuning::most_ranges));
    detail::for_each_task(ranges_, context_.threaded, [&](std::int64_t range) {
      Frame frame(*this, range);
      run_range(frame, range, context_);
    });
    join_partials();
  }

  // Ranges are taken in order, by threads that are running and that never stop to steal, so waiting
  // for the one before cannot deadlock. A range is read from memory once: its second pass finds it
  // in the cache, and meanwhile prefetches the thread's next.
  void in_chain() {
    const int workers = threads();
    if (workers == 1 && kernel_.exact) return whole();
    cut(std::max(static_cast<double>(n_) * kernel_.bytes_read / tuning::scan_bytes,
                 std::min(work_ / tuning::range_work, tuning::most_ranges)));
    const Context alone{context_.call, context_.failures, false};
    const int scanned = kernel_.scanned;
    Frame carry(*this, 0);
    Word* const totals = carry.data() + word::totals;
    alignas(64) std::atomic<std::int64_t> tickets = 0;
    alignas(64) std::atomic<std::int64_t> turn = 0;
    std::atomic<bool> failed = false;
    const auto work = [&] {
      for (std::int64_t range = tickets++; range < ranges_;) {
        Frame frame(*this, range);
        Word* const own = frame.data() + word::totals;
        kernel_.summary(frame.data(), alone);
        for (int spins = 0; turn.load(std::memory_order_acquire) != range; ++spins) {
          if (failed) return;
          if (spins > 2000) std::this_thread::yield();
        }
        copy_words(totals + scanned + kernel_.folded, own, scanned);
        copy_words(own, totals, scanned);
        kernel_.join_scans(carry.data(), alone);
        turn.store(range + 1, std::memory_order_release);
        const std::int64_t next = tickets++;
        frame.data()[word::ahead] = next < ranges_ ? (next - range) * span_ : 0;
        run_range(frame, range, alone);
        range = next;
      }
    };
    detail::for_each_task(std::min<std::int64_t>(workers, ranges_), true, [&](std::int64_t) {
      try {
        work();
      } catch (...) {
        failed = true;
        throw;
      }
    });
    copy_words(frame_ + word::totals, totals, scanned);
    join_partials();
  }

  // The first range updates the bins themselves.
  void with_private_bins() {
    double bytes = 64;
    for (int k = 0; k < kernel_.bin_count; ++k) bytes += static_cast<double>(bin_bytes(k));
    const double affordable =
        std::min(work_ / tuning::range_work, work_ / (bytes * tuning::work_per_private_byte));
    cut(std::min(affordable, kernel_.exact ? threads()
                                           : std::clamp(tuning::private_bytes / bytes, 2.0,
                                                        tuning::most_copies)));
    const auto stride = static_cast<std::size_t>(bytes);
    const memory::Buffer copies(static_cast<std::size_t>(ranges_ - 1) * stride);
    const auto copy_of = [&](std::int64_t range, int bins) {
      std::byte* start = copies.data() + static_cast<std::size_t>(range - 1) * stride;
      for (int k = 0; k < bins; ++k) start += bin_bytes(k);
      return start;
    };
    detail::for_each_task(ranges_, context_.threaded, [&](std::int64_t range) {
      Frame frame(*this, range);
      for (int k = 0; k < kernel_.bin_count && range > 0; ++k) {
        const Bins& bins = kernel_.bins[k];
        bins.fill(copy_of(range, k), frame_[bins.word + 1]);
        frame.data()[bins.word] = reinterpret_cast<Word>(copy_of(range, k));
      }
      run_range(frame, range, context_);
    });
    for (int k = 0; k < kernel_.bin_count && ranges_ > 1; ++k) {
      const Bins& bins = kernel_.bins[k];
      const std::int64_t cells = frame_[bins.word + 1];
      const std::int64_t piece = std::max<std::int64_t>(tuning::merged_cells / ranges_, 512);
      detail::for_each_task((cells + piece - 1) / piece, context_.threaded, [&](std::int64_t task) {
        const std::int64_t start = task * piece * bins.element_bytes;
        for (std::int64_t range = 1; range < ranges_; ++range)
          bins.merge(reinterpret_cast<std::byte*>(frame_[bins.word]) + start,
                     copy_of(range, k) + start, std::min(piece, cells - task * piece));
      });
    }
    join_partials();
  }

  std::size_t bin_bytes(int k) const {
    const Bins& bins = kernel_.bins[k];
    return static_cast<std::size_t>(frame_[bins.word + 1] * bins.element_bytes + 63) / 64 * 64;
  }

  void by_owners() {
    const int owners = std::min(threads(), tuning::most_owners);
    span_ = n_;
    Frame first(*this, 0);
    detail::for_each_task(owners, true, [&](std::int64_t owner) {
      Frame other(*this, 0);
      Word* const frame = (owner == 0 ? first : other).data();
      frame[word::owner] = owner;
      frame[word::owners] = owners;
      kernel_.body(frame, context_);
    });
    copy_words(frame_ + word::totals, first.data() + word::totals,
               kernel_.scanned + kernel_.folded);
  }

  void whole() const {
    kernel_.body(frame_, context_);
    memory::drain_stores();
  }

  const Kernel& kernel_;
  Word* frame_;
  const Context& context_;
  std::int64_t n_;
  double work_;
  std::int64_t span_ = 0;
  std::int64_t ranges_ = 1;
  memory::Buffer partials_;
};

/// Whether a loop is too small to be worth more than one thread.
WEFT_INLINE bool is_small(const Word* frame) {
  return from_word<double>(frame[word::work]) < tuning::threaded_work || frame[word::end] == 0;
}

/// The bytes of an array, from the words: element bytes, rank, extents...
WEFT_INLINE std::size_t bytes_needed(const Word* words) {
  return static_cast<std::size_t>(memory::checked_count(words + 2, static_cast<int>(words[1])) *
                                  words[0]);
}

/// Memory for a result whose shape is now known: the caller's, if it can be written directly.
WEFT_INLINE std::byte* claim(const Context& context, int k, memory::Buffer& slot,
                             const Word* words) {
  run::Result& result = context.call->results[k];
  if (result.destination) {
    for (int axis = 0; axis < words[1]; ++axis) result.shape[axis] = words[2 + axis];
    run::check_destination(result, context.call->site);
    result.written = result.direct;
    if (result.direct) return result.destination->data;
  }
  return slot.reserve(bytes_needed(words));
}

}  // namespace weft::cpu
