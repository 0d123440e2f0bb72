#include "gpu/device.hpp"

#include <cmath>
#include <cstdio>

namespace bench {

const weft::Gpu& gpu() {
  static const weft::Gpu opened = [] {
    try {
      return weft::Gpu::cuda();
    } catch (const weft::DeviceError& absent) {
      std::fprintf(stderr, "%s\nTrying OpenCL.\n", absent.what());
      return weft::Gpu::opencl();
    }
  }();
  return opened;
}

Row measure_gpu(const Check& check, Index bytes, const std::function<void()>& run) {
  Index launches = 0;
  const auto counted = [&] {
    const Index before = gpu().stats().launches;
    run();
    launches = gpu().stats().launches - before;
  };
  const auto timer = [](const std::function<void()>& action) {
    return gpu().queue().driver().seconds(gpu().queue().stream, action);
  };
  Row row = measure(check, {{gpu().name(), counted, timer}},
                    {static_cast<double>(bytes), bytes > 0 ? "GB/s" : nullptr});
  row.note += (row.note.empty() ? "launches " : ", launches ") + std::to_string(launches);
  return row;
}

}  // namespace bench
