#pragma once

#include <weft/cpu/runtime.hpp>

namespace weft::cpu {

/// Runs several steps of a stencil on a band of rows while it is in cache. The kernels of those
/// steps are queued instead of launched. Each then runs on a band that is one reach narrower at
/// both ends than the one before, and a second round fills the wedges between the bands. The last
/// band's neighbour is the first, so indices may wrap around.
class Skew {
 public:
  /// Comes before each step's kernels, which read no further than `reach` from their own row.
  void announce(std::int64_t rows, std::int64_t reach, std::int64_t bytes, bool more) {
    rows_ = rows;
    reach_ = reach;
    row_bytes_ = bytes / std::max<std::int64_t>(rows, 1) + 1;
    more_ = more;
  }

  /// Whether the kernel has been taken care of. If not, nothing is queued any more.
  [[gnu::noinline]] bool queue(Function body, Mode mode, const Word* frame, int words,
                               const Context& context) {
    const std::int64_t slope = mode == Mode::Lanes ? (reach_ + frame[word::granule] - 1) /
                                                         frame[word::granule] * frame[word::granule]
                                                   : reach_;
    const double work = from_word<double>(frame[word::work]);
    const auto cheapest = static_cast<std::int64_t>(
        static_cast<double>(rows_) * std::min(1.0, tuning::range_work / 4 / (work + 1)));
    const std::int64_t band =
        std::min({tuning::skewed_bytes / row_bytes_, std::max(rows_ / 16, cheapest), rows_ / 2});
    const bool fits = mode != Mode::Tiled && words <= most_words && band >= 6 * slope;
    if (count_ > 0 && (!fits || slope != slope_ || count_ == depth_)) flush(context);
    if (!fits || (count_ == 0 && !more_)) return false;
    if (count_ == 0) {
      slope_ = slope;
      band_ = band / slope * slope;
      depth_ = static_cast<int>(std::min<std::int64_t>(band / slope / 2, tuning::deepest_skew));
    }
    Queued& kernel = queued_[count_++];
    kernel.body = body;
    kernel.per_row = frame[word::end] / rows_;
    kernel.words = words;
    std::copy_n(frame, words, kernel.frame);
    if (!more_) flush(context);
    return true;
  }

 private:
  static constexpr int most_words = 64;

  struct Queued {
    Function body;
    std::int64_t per_row;
    int words;
    Word frame[most_words];
  };

  void flush(const Context& context) {
    const Context alone{context.call, context.failures, false};
    const int count = std::exchange(count_, 0);
    const std::int64_t bands = rows_ / band_;
    const auto run = [&](int k, std::int64_t begin, std::int64_t end) {
      Word frame[most_words];
      std::copy_n(queued_[k].frame, queued_[k].words, frame);
      frame[word::begin] = begin * queued_[k].per_row;
      frame[word::end] = end * queued_[k].per_row;
      queued_[k].body(frame, alone);
    };
    detail::for_each_task(bands, context.threaded, [&](std::int64_t band) {
      const std::int64_t end = band + 1 < bands ? (band + 1) * band_ : rows_;
      for (int k = 0; k < count; ++k) run(k, band * band_ + k * slope_, end - k * slope_);
    });
    detail::for_each_task(bands, context.threaded, [&](std::int64_t band) {
      for (int k = 1; k < count; ++k) {
        run(k, std::max<std::int64_t>(band * band_ - k * slope_, 0), band * band_ + k * slope_);
        if (band == 0) run(k, rows_ - k * slope_, rows_);
      }
    });
  }

  std::int64_t rows_ = 0;
  std::int64_t reach_ = 0;
  std::int64_t row_bytes_ = 1;
  bool more_ = false;
  std::int64_t slope_ = 0;
  std::int64_t band_ = 0;
  int depth_ = 0;
  int count_ = 0;
  Queued queued_[tuning::deepest_skew];
};

}  // namespace weft::cpu
