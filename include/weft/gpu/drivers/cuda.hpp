#pragma once

#include <weft/gpu/drivers/driver.hpp>
#include <weft/gpu/drivers/nvrtc.hpp>

#define WEFT_CUDA_FUNCTIONS(X)                                                             \
  X(cuInit, int(unsigned))                                                                 \
  X(cuGetErrorString, int(int, const char**))                                              \
  X(cuDeviceGetCount, int(int*))                                                           \
  X(cuDeviceGet, int(int*, int))                                                           \
  X(cuDeviceGetName, int(char*, int, int))                                                 \
  X(cuDeviceGetAttribute, int(int*, int, int))                                             \
  X(cuDeviceTotalMem_v2, int(std::size_t*, int))                                           \
  X(cuDevicePrimaryCtxRetain, int(void**, int))                                            \
  X(cuCtxPushCurrent_v2, int(void*))                                                       \
  X(cuCtxPopCurrent_v2, int(void**))                                                       \
  X(cuCtxSynchronize, int())                                                               \
  X(cuMemAlloc_v2, int(Address*, std::size_t))                                             \
  X(cuMemFree_v2, int(Address))                                                            \
  X(cuMemcpyHtoDAsync_v2, int(Address, const void*, std::size_t, void*))                   \
  X(cuMemcpyDtoHAsync_v2, int(void*, Address, std::size_t, void*))                         \
  X(cuMemcpyDtoDAsync_v2, int(Address, Address, std::size_t, void*))                       \
  X(cuMemsetD8Async, int(Address, unsigned char, std::size_t, void*))                      \
  X(cuModuleLoadData, int(void**, const void*))                                            \
  X(cuModuleGetFunction, int(void**, void*, const char*))                                  \
  X(cuLaunchKernel, int(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
                        unsigned, void*, void**, void**))                                  \
  X(cuStreamSynchronize, int(void*))

#define WEFT_CUDA_CONSTANTS(X)                                            \
  X(out_of_memory, CUDA_ERROR_OUT_OF_MEMORY, 2)                           \
  X(threads_per_block, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)      \
  X(shared_per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8) \
  X(multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)        \
  X(major_version, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)      \
  X(minor_version, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)

namespace weft::gpu {

/// One device's primary context, through the CUDA driver API.
class CudaDriver final : public Driver {
 public:
  explicit CudaDriver(int index) {
    check(cuInit(0), "starting the driver");
    int count = 0;
    check(cuDeviceGetCount(&count), "counting devices");
    if (index < 0 || index >= count)
      throw DeviceError("there is no CUDA device " + std::to_string(index) + "; this machine has " +
                        std::to_string(count));
    int device = 0;
    check(cuDeviceGet(&device, index), "opening the device");
    const auto attribute = [&](int which) {
      int value = 0;
      check(cuDeviceGetAttribute(&value, which, device), "querying the device");
      return value;
    };
    char name[256] = {};
    std::size_t memory = 0;
    check(cuDeviceGetName(name, sizeof name, device), "querying the device");
    check(cuDeviceTotalMem_v2(&memory, device), "querying the device");
    check(cuDevicePrimaryCtxRetain(&context_, device), "opening the primary context");
    architecture_ = 10 * attribute(major_version) + attribute(minor_version);
    std::string compiler = nvrtc_.version() + cuda_prelude;
    for (const std::string& option : Nvrtc::options(architecture_)) compiler += option;
    properties_ = {name,
                   compiler,
                   attribute(multiprocessors),
                   attribute(threads_per_block),
                   static_cast<std::int64_t>(memory),
                   attribute(shared_per_block),
                   true,
                   true};
  }

  Address allocate(std::size_t bytes) override {
    Address address = 0;
    const int status = in_context(cuMemAlloc_v2, &address, bytes);
    if (status == out_of_memory) return 0;
    check(status, "allocating");
    return address;
  }
  void free(Address address) noexcept override {
    in_context(cuCtxSynchronize);
    in_context(cuMemFree_v2, address);
  }

  void upload(Stream stream, Address to, const void* from, std::size_t bytes) override {
    check(in_context(cuMemcpyHtoDAsync_v2, to, from, bytes, stream), "uploading");
    synchronize(stream);
  }
  void download(Stream stream, void* to, Address from, std::size_t bytes) override {
    check(in_context(cuMemcpyDtoHAsync_v2, to, from, bytes, stream), "downloading");
    synchronize(stream);
  }
  void copy(Stream stream, Address to, Address from, std::size_t bytes) override {
    check(in_context(cuMemcpyDtoDAsync_v2, to, from, bytes, stream), "copying");
  }
  void fill(Stream stream, Address to, std::uint8_t byte, std::size_t bytes) override {
    check(in_context(cuMemsetD8Async, to, byte, bytes, stream), "filling");
  }

  std::string compile(const std::string& kernel) override {
    return nvrtc_.compile(kernel, architecture_).cubin;
  }
  Function load(const std::string& binary) override {
    void* module = nullptr;
    Function function = nullptr;
    check(in_context(cuModuleLoadData, &module, binary.data()), "loading a kernel");
    check(in_context(cuModuleGetFunction, &function, module, "weft_kernel"), "loading a kernel");
    return function;
  }
  void launch(Stream stream, Function function, std::int64_t blocks, int threads,
              std::span<const Argument> arguments) override {
    std::vector<void*> pointers;
    pointers.reserve(arguments.size());
    for (const Argument& argument : arguments)
      pointers.push_back(const_cast<std::int64_t*>(&argument.bits));
    check(in_context(cuLaunchKernel, function, static_cast<unsigned>(blocks), 1U, 1U,
                     static_cast<unsigned>(threads), 1U, 1U, 0U, stream, pointers.data(), nullptr),
          "launching a kernel");
  }
  void synchronize(Stream stream) override {
    check(in_context(cuStreamSynchronize, stream), "running a kernel");
  }

 private:
  // Leaves the thread's own context as it was.
  template <class F, class... A>
  int in_context(F function, A... arguments) const {
    if (const int status = cuCtxPushCurrent_v2(context_)) return status;
    const int status = function(arguments...);
    void* popped = nullptr;
    cuCtxPopCurrent_v2(&popped);
    return status;
  }

  void check(int status, const char* doing) const {
    if (status == 0) return;
    const char* text = nullptr;
    cuGetErrorString(status, &text);
    throw DeviceError(std::string("CUDA failed while ") + doing + ": " +
                      (text ? text : "error " + std::to_string(status)));
  }

  Library library{"the NVIDIA driver", {"libcuda.so.1"}, "CUDA needs an NVIDIA GPU and its driver"};
  WEFT_CUDA_FUNCTIONS(WEFT_GPU_IMPORT)
  WEFT_CUDA_CONSTANTS(WEFT_GPU_CONSTANT)
  Nvrtc nvrtc_;
  void* context_ = nullptr;
  int architecture_ = 0;
};

}  // namespace weft::gpu
