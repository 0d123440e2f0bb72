#pragma once

#include <memory>
#include <weft/gpu/drivers/library.hpp>
#include <weft/gpu/drivers/preludes.hpp>

#define WEFT_NVRTC_FUNCTIONS(X)                                                         \
  X(nvrtcVersion, int(int*, int*))                                                      \
  X(nvrtcGetErrorString, const char*(int))                                              \
  X(nvrtcCreateProgram,                                                                 \
    int(void**, const char*, const char*, int, const char* const*, const char* const*)) \
  X(nvrtcDestroyProgram, int(void**))                                                   \
  X(nvrtcCompileProgram, int(void*, int, const char* const*))                           \
  X(nvrtcGetProgramLogSize, int(void*, std::size_t*))                                   \
  X(nvrtcGetProgramLog, int(void*, char*))                                              \
  X(nvrtcGetPTXSize, int(void*, std::size_t*))                                          \
  X(nvrtcGetPTX, int(void*, char*))                                                     \
  X(nvrtcGetCUBINSize, int(void*, std::size_t*))                                        \
  X(nvrtcGetCUBIN, int(void*, char*))

namespace weft::gpu {

/// NVIDIA's run-time compiler. It needs no GPU.
class Nvrtc {
 public:
  struct Output {
    std::string cubin;
    std::string ptx;
    std::string log;  ///< It includes each kernel's registers and spills.
  };

  /// `major` is the newest CUDA that may be used.
  explicit Nvrtc(int major = 13)
      : library("NVRTC", toolkit_files("libnvrtc.so", major),
                "install the CUDA toolkit, or set CUDA_HOME to where it is") {}

  std::string version() const {
    int major = 0;
    int minor = 0;
    check(nvrtcVersion(&major, &minor));
    return "NVRTC " + std::to_string(major) + '.' + std::to_string(minor);
  }

  /// `architecture` is 90 for sm_90.
  static std::vector<std::string> options(int architecture) {
    return {"--gpu-architecture=sm_" + std::to_string(architecture), "--std=c++17",
            "--ptxas-options=-v"};
  }

  Output compile(const std::string& kernel, int architecture) const {
    void* program = nullptr;
    check(nvrtcCreateProgram(&program, (cuda_prelude + kernel).c_str(), "weft.cu", 0, nullptr,
                             nullptr));
    const std::unique_ptr<void*, int (*)(void**)> owner(&program, nvrtcDestroyProgram);
    const auto fetch = [&](auto get_size, auto get) {
      std::size_t size = 0;
      check(get_size(program, &size));
      std::string bytes(size, '\0');
      check(get(program, bytes.data()));
      return bytes;
    };
    const std::vector<std::string> settings = options(architecture);
    std::vector<const char*> pointers;
    for (const std::string& setting : settings) pointers.push_back(setting.c_str());
    const int status =
        nvrtcCompileProgram(program, static_cast<int>(pointers.size()), pointers.data());
    const std::string log = fetch(nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str();
    check(status, '\n' + log);
    return {fetch(nvrtcGetCUBINSize, nvrtcGetCUBIN), fetch(nvrtcGetPTXSize, nvrtcGetPTX), log};
  }

 private:
  void check(int status, const std::string& detail = {}) const {
    if (status != 0)
      throw DeviceError(std::string("NVRTC failed: ") + nvrtcGetErrorString(status) + detail);
  }

  Library library;
  WEFT_NVRTC_FUNCTIONS(WEFT_GPU_IMPORT)
};

}  // namespace weft::gpu
