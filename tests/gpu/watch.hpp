// Runs a piece of a test on each GPU, and watches what it does there.
#pragma once

#include <memory>

#include "support/support.hpp"

namespace support {

void on_gpus(auto body) { on_each(gpus(), body); }

// A GPU that keeps its trace, and its counts from the moment that the watch began.
class Watch {
 public:
  explicit Watch(const weft::Gpu& watched)
      : gpu(watched.traced([trace = trace_](const std::string& line) { *trace += line + '\n'; })),
        start_(watched.stats()) {}

  weft::Gpu::Stats stats() const {
    const weft::Gpu::Stats now = gpu.stats();
    return {now.launches - start_.launches,
            now.compilations - start_.compilations,
            now.uploads - start_.uploads,
            now.downloads - start_.downloads,
            now.bytes_uploaded - start_.bytes_uploaded,
            now.bytes_downloaded - start_.bytes_downloaded};
  }

  Verdict saw(const std::string& words) const {
    return trace_->find(words) != std::string::npos ? Verdict{}
                                                    : complain("no \"", words, "\" in:\n", *trace_);
  }

 private:
  std::shared_ptr<std::string> trace_ = std::make_shared<std::string>();

 public:
  const weft::Gpu gpu;

 private:
  weft::Gpu::Stats start_;
};

// The same GPU, scheduled as if each compute unit held one block of this size.
inline weft::Gpu shrunk(const weft::Gpu& gpu, int block, weft::Gpu::Tuning tuning = {}) {
  tuning.block = block;
  tuning.resident_threads = block;
  return gpu.tuned(tuning);
}

}  // namespace support
