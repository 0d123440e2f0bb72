// Opens the GPUs for the tests. It is a file of its own so that the others need not generate the
// code of the GPU back end.
#include "support/targets.hpp"

namespace {

// OpenCL, which also has NVRTC build each of its kernels for an H100. Without such a GPU, that is
// the only check of the CUDA prelude against all that the tests generate.
class AlsoForCuda final : public weft::gpu::OpenClDriver {
 public:
  explicit AlsoForCuda(int index) : OpenClDriver(index) {
    try {
      // A cached kernel has passed this check before.
      properties_.compiler += nvrtc_.emplace().version() + weft::gpu::cuda_prelude;
    } catch (const weft::DeviceError& error) {
      support::report_skipped("sm_90, compiling only", error.what());
    }
  }

  std::string compile(const std::string& kernel) override {
    if (nvrtc_ && nvrtc_->compile(kernel, 90).cubin.empty())
      throw weft::DeviceError("NVRTC gave no cubin");
    return OpenClDriver::compile(kernel);
  }

 private:
  std::optional<weft::gpu::Nvrtc> nvrtc_;
};

}  // namespace

const std::vector<support::Named<weft::Gpu>>& support::gpus() {
  static const auto present = [] {
    std::vector<Named<weft::Gpu>> found;
    // The tests count transfers, so even an integrated GPU has to make them.
    const auto add = [&](const std::string& name, const weft::Gpu& gpu) {
      found.push_back({name, gpu.tuned({.share_with_gpu = false})});
    };
    const auto look_for = [&](const std::string& name, auto open) {
      // WEFT_TEST_GPU names the only one to use. Its absence then fails the tests.
      if (const char* const only = std::getenv("WEFT_TEST_GPU")) {
        if (name == only) add(name, open());
        return;
      }
      try {
        add(name, open());
      } catch (const weft::DeviceError& error) {
        report_skipped(name, error.what());
      }
    };
    look_for("CUDA", [] { return weft::Gpu::cuda(); });
    look_for("OpenCL", [] { return weft::Gpu({&weft::gpu::Engine::open<AlsoForCuda>(0)}); });
    return found;
  }();
  return present;
}
