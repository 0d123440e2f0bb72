#pragma once

#include <mutex>
#include <optional>
#include <weft/gpu/drivers/cublas.hpp>
#include <weft/gpu/drivers/nvrtc.hpp>

#define WEFT_CUDA_FUNCTIONS(X)                                                               \
  X(cuInit, int(unsigned))                                                                   \
  X(cuDriverGetVersion, int(int*))                                                           \
  X(cuGetErrorString, int(int, const char**))                                                \
  X(cuDeviceGetCount, int(int*))                                                             \
  X(cuDeviceGet, int(int*, int))                                                             \
  X(cuDeviceGetName, int(char*, int, int))                                                   \
  X(cuDeviceGetAttribute, int(int*, int, int))                                               \
  X(cuDeviceTotalMem_v2, int(std::size_t*, int))                                             \
  X(cuDevicePrimaryCtxRetain, int(void**, int))                                              \
  X(cuCtxPushCurrent_v2, int(void*))                                                         \
  X(cuCtxPopCurrent_v2, int(void**))                                                         \
  X(cuCtxSynchronize, int())                                                                 \
  X(cuMemAlloc_v2, int(Address*, std::size_t))                                               \
  X(cuMemFree_v2, int(Address))                                                              \
  X(cuMemHostAlloc, int(void**, std::size_t, unsigned))                                      \
  X(cuPointerGetAttribute, int(void*, int, Address))                                         \
  X(cuMemcpyHtoDAsync_v2, int(Address, const void*, std::size_t, void*))                     \
  X(cuMemcpyDtoHAsync_v2, int(void*, Address, std::size_t, void*))                           \
  X(cuMemcpyDtoDAsync_v2, int(Address, Address, std::size_t, void*))                         \
  X(cuMemsetD8Async, int(Address, unsigned char, std::size_t, void*))                        \
  X(cuModuleLoadData, int(void**, const void*))                                              \
  X(cuModuleGetFunction, int(void**, void*, const char*))                                    \
  X(cuLaunchKernel, int(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,   \
                        unsigned, void*, void**, void**))                                    \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, int(int*, void*, int, std::size_t))         \
  X(cuGraphCreate, int(void**, unsigned))                                                    \
  X(cuGraphAddKernelNode_v2, int(void**, void*, void* const*, std::size_t, const void*))     \
  X(cuGraphAddMemsetNode, int(void**, void*, void* const*, std::size_t, const void*, void*)) \
  X(cuGraphInstantiateWithFlags, int(void**, void*, unsigned long long))                     \
  X(cuGraphLaunch, int(void*, void*))                                                        \
  X(cuGraphExecDestroy, int(void*))                                                          \
  X(cuGraphDestroy, int(void*))                                                              \
  X(cuEventCreate, int(void**, unsigned))                                                    \
  X(cuEventRecord, int(void*, void*))                                                        \
  X(cuEventSynchronize, int(void*))                                                          \
  X(cuEventDestroy_v2, int(void*))                                                           \
  X(cuStreamCreate, int(void**, unsigned))                                                   \
  X(cuStreamSynchronize, int(void*))

// The toolkit has a second version of this, with the same signature, that not every driver has.
#define WEFT_CUDA_OLDER_FUNCTIONS(X) X(cuEventElapsedTime, int(float*, void*, void*))

#define WEFT_CUDA_CONSTANTS(X)                                            \
  X(out_of_memory, CUDA_ERROR_OUT_OF_MEMORY, 2)                           \
  X(threads_per_block, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)      \
  X(shared_per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8) \
  X(multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)        \
  X(integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED, 18)                       \
  X(reads_pageable, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 88)       \
  X(memory_type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                     \
  X(host_memory, CU_MEMORYTYPE_HOST, 1)                                   \
  X(non_blocking, CU_STREAM_NON_BLOCKING, 1)                              \
  X(major_version, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)      \
  X(minor_version, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)

namespace weft::gpu {

/// One device's primary context, through the CUDA driver API.
class CudaDriver final : public Driver {
 public:
  /// CUDA_KERNEL_NODE_PARAMS_v2.
  struct KernelNode {
    Function function;
    unsigned grid[3];
    unsigned block[3];
    unsigned shared_bytes;
    void** arguments;
    void* unused[3];
  };
  /// CUDA_MEMSET_NODE_PARAMS.
  struct FillNode {
    Address to;
    std::size_t pitch;
    unsigned value;
    unsigned element_bytes;
    std::size_t width;
    std::size_t height;
  };

  explicit CudaDriver(int index) : major_(start()), nvrtc_(major_) {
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
                   true,
                   attribute(integrated) != 0 && attribute(reads_pageable) != 0};
    properties_.cuda_index = index;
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

  std::byte* pin(std::size_t bytes) override {
    void* memory = nullptr;
    return in_context(cuMemHostAlloc, &memory, bytes, 0U) == 0 ? static_cast<std::byte*>(memory)
                                                               : nullptr;
  }
  bool is_pinned(const void* memory) override {
    unsigned type = 0;  // Asking about ordinary memory is an error, which does not stick.
    return in_context(cuPointerGetAttribute, &type, memory_type, address_of(memory)) == 0 &&
           type == host_memory;
  }

  void upload(Stream stream, Address to, const void* from, std::size_t bytes) override {
    check(in_context(cuMemcpyHtoDAsync_v2, to, from, bytes, stream), "uploading");
  }
  void download(Stream stream, void* to, Address from, std::size_t bytes) override {
    check(in_context(cuMemcpyDtoHAsync_v2, to, from, bytes, stream), "downloading");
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
    if (const int status = in_context(cuModuleLoadData, &module, binary.data()))
      check(status, ("loading a kernel from " + nvrtc_.version() + " with a driver for CUDA " +
                     std::to_string(major_))
                        .c_str());
    check(in_context(cuModuleGetFunction, &function, module, "weft_kernel"), "loading a kernel");
    return function;
  }
  int occupancy(Function function, int threads) override {
    int blocks = 0;
    check(in_context(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function, threads,
                     std::size_t{0}),
          "loading a kernel");
    return blocks;
  }
  void launch(Stream stream, Function function, std::int64_t blocks, int threads,
              std::span<const Argument> arguments) override {
    std::vector<void*> pointers = pointers_to(arguments);
    check(in_context(cuLaunchKernel, function, static_cast<unsigned>(blocks), 1U, 1U,
                     static_cast<unsigned>(threads), 1U, 1U, 0U, stream, pointers.data(), nullptr),
          "launching a kernel");
  }

  // The graph is built node by node: capturing a stream would forbid other threads to wait for the
  // device. One that is destroyed in flight still runs to its end.
  void repeat(Stream stream, std::span<const Command> commands, std::int64_t times) override {
    const Owned graph = make(cuGraphCreate, cuGraphDestroy, "making a graph", 0U);
    void* last = nullptr;
    for (const Command& each : commands) last = add_node(graph.get(), last, each);
    const Owned ready =
        make(cuGraphInstantiateWithFlags, cuGraphExecDestroy, "making a graph", graph.get(), 0ULL);
    for (; times > 0; --times)
      check(in_context(cuGraphLaunch, ready.get(), stream), "launching a graph");
  }

  bool can_multiply() override {
    std::call_once(cublas_sought_, [&] {
      try {
        const Current current(*this);
        cublas_.emplace(major_);
      } catch (const DeviceError&) {
        // Weft's own tiles will do.
      }
    });
    return cublas_.has_value();
  }
  bool multiply(Stream stream, const MatrixProduct& product) override {
    const Current current(*this);
    check(current.status, "multiplying matrices");
    return cublas_ && cublas_->multiply(stream, product);
  }

  Stream make_stream() override {
    Stream stream = nullptr;
    check(in_context(cuStreamCreate, &stream, unsigned{non_blocking}), "making a stream");
    return stream;
  }
  void synchronize(Stream stream) override {
    check(in_context(cuStreamSynchronize, stream), "running a kernel");
  }

  double seconds(Stream stream, const std::function<void()>& action) override {
    const Owned start = make(cuEventCreate, cuEventDestroy_v2, "timing", 0U);
    const Owned stop = make(cuEventCreate, cuEventDestroy_v2, "timing", 0U);
    check(in_context(cuEventRecord, start.get(), stream), "timing");
    action();
    check(in_context(cuEventRecord, stop.get(), stream), "timing");
    check(in_context(cuEventSynchronize, stop.get()), "running a kernel");
    float milliseconds = 0;
    check(in_context(cuEventElapsedTime, &milliseconds, start.get(), stop.get()), "timing");
    return static_cast<double>(milliseconds) / 1000;
  }

 private:
  // Makes the device's context current for a while, and leaves the thread's own as it was.
  struct Current {
    const CudaDriver& driver;
    int status;

    explicit Current(const CudaDriver& of)
        : driver(of), status(of.cuCtxPushCurrent_v2(of.context_)) {}
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current() {
      void* popped = nullptr;
      if (status == 0) driver.cuCtxPopCurrent_v2(&popped);
    }
  };

  template <class F, class... A>
  int in_context(F function, A... arguments) const {
    const Current current(*this);
    return current.status != 0 ? current.status : function(arguments...);
  }

  struct Destroyer {
    const CudaDriver* driver;
    int (*destroy)(void*);

    void operator()(void* handle) const { driver->in_context(destroy, handle); }
  };
  using Owned = std::unique_ptr<void, Destroyer>;

  template <class Create, class... A>
  Owned make(Create create, int (*destroy)(void*), const char* doing, A... arguments) const {
    void* made = nullptr;
    check(in_context(create, &made, arguments...), doing);
    return {made, {this, destroy}};
  }

  // Gives the newest CUDA that the driver supports.
  int start() const {
    int version = 0;
    check(cuInit(0), "starting the driver");
    check(cuDriverGetVersion(&version), "starting the driver");
    return version / 1000;
  }

  static std::vector<void*> pointers_to(std::span<const Argument> arguments) {
    std::vector<void*> pointers;
    pointers.reserve(arguments.size());
    for (const Argument& argument : arguments)
      pointers.push_back(const_cast<std::int64_t*>(&argument.bits));
    return pointers;
  }

  void* add_node(void* graph, void* after, const Command& command) const {
    void* node = nullptr;
    void* const* const earlier = after ? &after : nullptr;
    const std::size_t count = after ? 1 : 0;
    if (command.function) {
      std::vector<void*> pointers = pointers_to(command.arguments);
      const KernelNode kernel{command.function,
                              {static_cast<unsigned>(command.count), 1, 1},
                              {static_cast<unsigned>(command.each), 1, 1},
                              0,
                              pointers.data(),
                              {}};
      check(in_context(cuGraphAddKernelNode_v2, &node, graph, earlier, count, &kernel),
            "making a graph");
    } else {
      const FillNode bytes{static_cast<Address>(command.arguments[0].bits),
                           0,
                           static_cast<unsigned>(command.each),
                           1,
                           static_cast<std::size_t>(command.count),
                           1};
      check(in_context(cuGraphAddMemsetNode, &node, graph, earlier, count, &bytes, context_),
            "making a graph");
    }
    return node;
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
  WEFT_CUDA_OLDER_FUNCTIONS(WEFT_GPU_IMPORT)
  WEFT_CUDA_CONSTANTS(WEFT_GPU_CONSTANT)
  int major_;
  Nvrtc nvrtc_;
  std::once_flag cublas_sought_;
  std::optional<Cublas> cublas_;
  void* context_ = nullptr;
  int architecture_ = 0;
};

}  // namespace weft::gpu
