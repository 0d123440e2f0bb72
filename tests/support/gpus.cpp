// Opens the GPUs for the tests. It is a file of its own so that the others need not generate the
// code of the GPU back end.
#include "support/targets.hpp"

const std::vector<support::Named<weft::Gpu>>& support::gpus() {
  static const auto present = [] {
    std::vector<Named<weft::Gpu>> found;
    const auto look_for = [&](const std::string& name, auto open) {
      try {
        found.push_back({name, open()});
      } catch (const weft::DeviceError& error) {
        report_skipped(name, error.what());
      }
    };
    look_for("CUDA", [] { return weft::Gpu::cuda(); });
    look_for("OpenCL", [] { return weft::Gpu::opencl(); });
    return found;
  }();
  return present;
}
