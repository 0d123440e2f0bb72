#pragma once

#include <utility>
#include <weft/gpu/lang/program.hpp>
#include <weft/gpu/runtime/engine.hpp>

namespace weft {

/// A GPU, as a target and as a place for arrays. It is a handle: copies are cheap, share their
/// counts, and may be used from any number of threads.
class Gpu {
 public:
  using Stats = gpu::Counts<std::int64_t>;
  using Tuning = gpu::Tuning;
  static constexpr bool is_target = true;

  /// Each raises a DeviceError that says what is missing. OpenCL lists GPUs before other devices.
  static Gpu cuda(int index = 0) { return Gpu({&gpu::Engine::open<gpu::CudaDriver>(index)}); }
  static Gpu opencl(int index = 0) { return Gpu({&gpu::Engine::open<gpu::OpenClDriver>(index)}); }

  const std::string& name() const { return queue_->properties().name; }

  /// What has been done through this handle and its copies since it was made.
  Stats stats() const {
    const auto& counts = *queue_->counts;
    return {counts.launches,  counts.compilations,   counts.uploads,
            counts.downloads, counts.bytes_uploaded, counts.bytes_downloaded};
  }

  /// Waits for all the work on this handle's stream.
  void synchronize() const { queue_->driver().synchronize(queue_->stream); }

  /// The same GPU on the caller's `cudaStream_t` or `CUstream`.
  [[nodiscard]] Gpu on(void* stream) const {
    if (stream && !queue_->properties().has_streams)
      throw DeviceError(name() +
                        " was opened through OpenCL, which has no streams; use Gpu::cuda()");
    // It names another stream in each thread, so memory could not be reused safely.
    if (stream == reinterpret_cast<void*>(2))
      throw DeviceError(
          "cudaStreamPerThread is not supported; make a stream with cudaStreamCreate");
    gpu::Queue other = *queue_;
    other.stream = stream;
    return Gpu(std::move(other));
  }

  /// The same GPU with other numbers for its kernels.
  [[nodiscard]] Gpu tuned(const Tuning& tuning) const {
    tuning.validate();
    gpu::Queue other = *queue_;
    other.tuning = tuning;
    return Gpu(std::move(other));
  }

  /// The same GPU, which gives `listener` a line for each placement, with its reason, and for each
  /// transfer. The numbers after % are those of the plan's listing.
  [[nodiscard]] Gpu traced(std::function<void(const std::string&)> listener) const {
    gpu::Queue other = *queue_;
    other.listener = std::move(listener);
    return Gpu(std::move(other));
  }

  /// Gives the device memory that Weft keeps for reuse back to the driver.
  void release_memory() const { queue_->device->pool.trim(0); }

  // For Weft's own use.
  explicit Gpu(gpu::Queue queue) : queue_(std::make_shared<const gpu::Queue>(std::move(queue))) {}
  const gpu::Queue& queue() const { return *queue_; }
  static constexpr bool threaded() { return true; }

  template <class Program>
  static constexpr ir::Graph plan() {
    return gpu::Lowered<Program>::plan.graph();
  }

  template <class Program>
  void run(const run::Call& call) const {
    queue_->device->run(*queue_, gpu::Lowered<Program>::template program<false>(), call, false);
  }

  template <class Program>
  run::Notes rehearse(const run::Call& call) const {
    return queue_->device->rehearse(*queue_, gpu::Lowered<Program>::template program<false>(), call,
                                    false);
  }

  template <class Program>
  run::Notes profile(const run::Call& call) const {
    run::Notes notes;
    noting(notes).run<Program>(call);
    return notes;
  }

  /// The same GPU, which times all that it does.
  Gpu noting(run::Notes& notes) const {
    gpu::Queue other = *queue_;
    other.notes = &notes;
    return Gpu(std::move(other));
  }

 private:
  std::shared_ptr<const gpu::Queue> queue_;
};

}  // namespace weft
