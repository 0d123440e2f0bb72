#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <weft/gpu/drivers/driver.hpp>
#include <weft/gpu/drivers/library.hpp>
#include <weft/gpu/drivers/preludes.hpp>

#define WEFT_OPENCL_FUNCTIONS(X)                                                                   \
  X(clGetPlatformIDs, int(unsigned, void**, unsigned*))                                            \
  X(clGetDeviceIDs, int(void*, std::uint64_t, unsigned, void**, unsigned*))                        \
  X(clGetDeviceInfo, int(void*, unsigned, std::size_t, void*, std::size_t*))                       \
  X(clCreateContext, void*(const std::intptr_t*, unsigned, void* const*, void*, void*, int*))      \
  X(clCreateCommandQueue, void*(void*, void*, std::uint64_t, int*))                                \
  X(clCreateBuffer, void*(void*, std::uint64_t, std::size_t, void*, int*))                         \
  X(clReleaseMemObject, int(void*))                                                                \
  X(clEnqueueWriteBuffer, int(void*, void*, unsigned, std::size_t, std::size_t, const void*,       \
                              unsigned, void* const*, void**))                                     \
  X(clEnqueueReadBuffer,                                                                           \
    int(void*, void*, unsigned, std::size_t, std::size_t, void*, unsigned, void* const*, void**))  \
  X(clEnqueueMapBuffer, void*(void*, void*, unsigned, std::uint64_t, std::size_t, std::size_t,     \
                              unsigned, void* const*, void**, int*))                               \
  X(clEnqueueUnmapMemObject, int(void*, void*, void*, unsigned, void* const*, void**))             \
  X(clEnqueueCopyBuffer, int(void*, void*, void*, std::size_t, std::size_t, std::size_t, unsigned, \
                             void* const*, void**))                                                \
  X(clEnqueueFillBuffer, int(void*, void*, const void*, std::size_t, std::size_t, std::size_t,     \
                             unsigned, void* const*, void**))                                      \
  X(clCreateProgramWithSource, void*(void*, unsigned, const char**, const std::size_t*, int*))     \
  X(clCreateProgramWithBinary,                                                                     \
    void*(void*, unsigned, void* const*, const std::size_t*, const unsigned char**, int*, int*))   \
  X(clBuildProgram, int(void*, unsigned, void* const*, const char*, void*, void*))                 \
  X(clGetProgramInfo, int(void*, unsigned, std::size_t, void*, std::size_t*))                      \
  X(clGetProgramBuildInfo, int(void*, void*, unsigned, std::size_t, void*, std::size_t*))          \
  X(clReleaseProgram, int(void*))                                                                  \
  X(clCreateKernel, void*(void*, const char*, int*))                                               \
  X(clSetKernelArg, int(void*, unsigned, std::size_t, const void*))                                \
  X(clEnqueueNDRangeKernel, int(void*, void*, unsigned, const std::size_t*, const std::size_t*,    \
                                const std::size_t*, unsigned, void* const*, void**))               \
  X(clFlush, int(void*))                                                                           \
  X(clFinish, int(void*))

#define WEFT_OPENCL_CONSTANTS(X)                              \
  X(type_cpu, CL_DEVICE_TYPE_CPU, 2)                          \
  X(type_gpu, CL_DEVICE_TYPE_GPU, 4)                          \
  X(type_accelerator, CL_DEVICE_TYPE_ACCELERATOR, 8)          \
  X(device_type, CL_DEVICE_TYPE, 0x1000)                      \
  X(compute_units, CL_DEVICE_MAX_COMPUTE_UNITS, 0x1002)       \
  X(group_size, CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004)        \
  X(allocation_bytes, CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010)   \
  X(unified_memory, CL_DEVICE_HOST_UNIFIED_MEMORY, 0x1035)    \
  X(float_features, CL_DEVICE_SINGLE_FP_CONFIG, 0x101b)       \
  X(global_bytes, CL_DEVICE_GLOBAL_MEM_SIZE, 0x101f)          \
  X(local_bytes, CL_DEVICE_LOCAL_MEM_SIZE, 0x1023)            \
  X(device_name, CL_DEVICE_NAME, 0x102b)                      \
  X(driver_version, CL_DRIVER_VERSION, 0x102d)                \
  X(device_version, CL_DEVICE_VERSION, 0x102f)                \
  X(exact_division, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 128) \
  X(read_write, CL_MEM_READ_WRITE, 1)                         \
  X(read_only, CL_MEM_READ_ONLY, 4)                           \
  X(use_host_memory, CL_MEM_USE_HOST_PTR, 8)                  \
  X(make_host_memory, CL_MEM_ALLOC_HOST_PTR, 16)              \
  X(map_read, CL_MAP_READ, 1)                                 \
  X(map_write, CL_MAP_WRITE, 2)                               \
  X(binary_sizes, CL_PROGRAM_BINARY_SIZES, 0x1165)            \
  X(binaries, CL_PROGRAM_BINARIES, 0x1166)                    \
  X(build_log, CL_PROGRAM_BUILD_LOG, 0x1183)                  \
  X(allocation_failure, CL_MEM_OBJECT_ALLOCATION_FAILURE, -4) \
  X(out_of_resources, CL_OUT_OF_RESOURCES, -5)                \
  X(out_of_host_memory, CL_OUT_OF_HOST_MEMORY, -6)            \
  X(invalid_buffer_size, CL_INVALID_BUFFER_SIZE, -61)

namespace weft::gpu {

/// One OpenCL 1.2 device, with one queue. OpenCL's buffers have no addresses, so this makes some
/// up.
class OpenClDriver : public Driver {
 public:
  explicit OpenClDriver(int index) {
    const std::vector<void*> all = devices();
    if (all.empty())
      throw DeviceError(
          "no OpenCL device was found; install the GPU's OpenCL driver, or "
          "pocl-opencl-icd to run on the CPU");
    if (index < 0 || index >= std::ssize(all))
      throw DeviceError("there is no OpenCL device " + std::to_string(index) +
                        "; this machine has " + std::to_string(all.size()));
    device_ = all[index];
    next_address_ += Address{static_cast<unsigned>(index)} << 56;
    int status = 0;
    context_ = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &status);
    check(status, "making a context");
    queue_ = clCreateCommandQueue(context_, device_, 0, &status);
    check(status, "making a queue");
    if (number<std::uint64_t>(float_features) & exact_division)
      options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
    is_pocl_ = text(device_version).find("PoCL") != std::string::npos;
    const std::string name = text(device_name);
    properties_ = {name,
                   name + text(device_version) + text(driver_version) + options_ + opencl_prelude,
                   number<int>(compute_units),
                   static_cast<int>(number<std::size_t>(group_size)),
                   number<std::int64_t>(global_bytes),
                   number<std::int64_t>(local_bytes),
                   false,
                   (number<std::uint64_t>(device_type) & type_cpu) == 0,
                   number<unsigned>(unified_memory) != 0,
                   number<std::int64_t>(allocation_bytes)};
  }

  Address allocate(std::size_t bytes) override {
    int status = 0;
    void* const buffer = clCreateBuffer(context_, read_write, bytes, nullptr, &status);
    for (const int full :
         {allocation_failure, out_of_resources, out_of_host_memory, invalid_buffer_size})
      if (status == full) return 0;
    check(status, "allocating");
    return enter(buffer, bytes);
  }
  void free(Address address) noexcept override {
    const std::lock_guard lock(mutex_);
    clReleaseMemObject(buffers_.extract(address).mapped().first);
  }

  std::byte* pin(std::size_t bytes) override {
    if (!properties_.is_gpu) return nullptr;
    int status = 0;
    void* const buffer =
        clCreateBuffer(context_, read_write | make_host_memory, bytes, nullptr, &status);
    return status == 0 ? static_cast<std::byte*>(map(buffer, map_read | map_write, bytes))
                       : nullptr;
  }

  Address lend(const void* memory, std::size_t bytes, bool writable) override {
    int status = 0;
    const std::uint64_t access = writable ? read_write : read_only;
    void* const buffer = clCreateBuffer(context_, access | use_host_memory, bytes,
                                        const_cast<void*>(memory), &status);
    check(status, "sharing host memory");
    return enter(buffer, bytes);
  }
  // The host's memory is certain to be up to date only once it has been mapped.
  void take_back(Stream stream, Address lent) override {
    std::unique_lock lock(mutex_);
    const auto [buffer, bytes] = buffers_.extract(lent).mapped();
    lock.unlock();
    const std::unique_ptr<void, int (*)(void*)> owner(buffer, clReleaseMemObject);
    check(
        clEnqueueUnmapMemObject(queue_, buffer, map(buffer, map_read, bytes), 0, nullptr, nullptr),
        "sharing host memory");
    synchronize(stream);
  }

  void upload(Stream /*stream*/, Address to, const void* from, std::size_t bytes) override {
    const auto [buffer, offset] = locate(to);
    check(clEnqueueWriteBuffer(queue_, buffer, 0, offset, bytes, from, 0, nullptr, nullptr),
          "uploading");
  }
  void download(Stream /*stream*/, void* to, Address from, std::size_t bytes) override {
    const auto [buffer, offset] = locate(from);
    check(clEnqueueReadBuffer(queue_, buffer, 0, offset, bytes, to, 0, nullptr, nullptr),
          "downloading");
  }
  void copy(Stream /*stream*/, Address to, Address from, std::size_t bytes) override {
    const auto [dest, dest_offset] = locate(to);
    const auto [source, source_offset] = locate(from);
    check(clEnqueueCopyBuffer(queue_, source, dest, source_offset, dest_offset, bytes, 0, nullptr,
                              nullptr),
          "copying");
  }
  void fill(Stream /*stream*/, Address to, std::uint8_t byte, std::size_t bytes) override {
    const auto [buffer, offset] = locate(to);
    check(clEnqueueFillBuffer(queue_, buffer, &byte, 1, offset, bytes, 0, nullptr, nullptr),
          "filling");
  }

  std::string compile(const std::string& kernel) override {
    const char* parts[] = {opencl_prelude, kernel.c_str()};
    int status = 0;
    const Program program(clCreateProgramWithSource(context_, 2, parts, nullptr, &status),
                          clReleaseProgram);
    // Once barriers in loops have been optimised, PoCL can take minutes to compile them.
    const bool delicate = is_pocl_ && kernel.find("BARRIER") != std::string::npos;
    build(program, status, delicate ? " -cl-opt-disable" : "");
    std::size_t size = 0;
    check(clGetProgramInfo(program.get(), binary_sizes, sizeof size, &size, nullptr), "compiling");
    std::string binary(size, '\0');
    char* start = binary.data();
    check(clGetProgramInfo(program.get(), binaries, sizeof start, &start, nullptr), "compiling");
    return binary;
  }
  Function load(const std::string& binary) override {
    const auto* start = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t size = binary.size();
    int status = 0;
    const Program program(
        clCreateProgramWithBinary(context_, 1, &device_, &size, &start, nullptr, &status),
        clReleaseProgram);
    build(program, status);
    const Function function = clCreateKernel(program.get(), "weft_kernel", &status);
    check(status, "loading a kernel");
    return function;
  }
  void launch(Stream /*stream*/, Function function, std::int64_t blocks, int threads,
              std::span<const Argument> arguments) override {
    const std::lock_guard lock(launching_);  // A kernel holds its arguments.
    unsigned position = 0;
    const auto pass = [&](const auto& value) {
      check(clSetKernelArg(function, position++, sizeof value, &value), "passing an argument");
    };
    for (const Argument& argument : arguments) {
      if (argument.is_address) {
        const auto [buffer, offset] = locate(static_cast<Address>(argument.bits - argument.shift));
        pass(buffer);
        pass(static_cast<std::int64_t>(offset) + argument.shift);
      } else {
        pass(argument.bits);
      }
    }
    const auto local = static_cast<std::size_t>(threads);
    const std::size_t global = local * static_cast<std::size_t>(blocks);
    check(
        clEnqueueNDRangeKernel(queue_, function, 1, nullptr, &global, &local, 0, nullptr, nullptr),
        "launching a kernel");
    check(clFlush(queue_), "launching a kernel");
  }
  void synchronize(Stream /*stream*/) override { check(clFinish(queue_), "running a kernel"); }

 private:
  using Program = std::unique_ptr<void, int (*)(void*)>;

  // GPUs come first.
  std::vector<void*> devices() const {
    constexpr unsigned most = 32;
    void* platforms[most];
    unsigned platform_count = 0;
    std::vector<void*> all;
    if (clGetPlatformIDs(most, platforms, &platform_count) != 0) return all;
    for (const int type : {type_gpu, type_accelerator, type_cpu})
      for (unsigned p = 0; p < std::min(platform_count, most); ++p) {
        void* found[most];
        unsigned count = 0;
        if (clGetDeviceIDs(platforms[p], type, most, found, &count) != 0) continue;
        for (unsigned k = 0; k < std::min(count, most); ++k)
          if (std::find(all.begin(), all.end(), found[k]) == all.end()) all.push_back(found[k]);
      }
    return all;
  }

  template <class T>
  T number(unsigned which) const {
    T value{};
    check(clGetDeviceInfo(device_, which, sizeof value, &value, nullptr), "querying the device");
    return value;
  }
  std::string text(unsigned which) const { return number<std::array<char, 1024>>(which).data(); }

  void build(const Program& program, int created, const char* more_options = "") const {
    check(created, "compiling");
    const int status = clBuildProgram(program.get(), 1, &device_, (options_ + more_options).c_str(),
                                      nullptr, nullptr);
    if (status == 0) return;
    std::size_t size = 0;
    clGetProgramBuildInfo(program.get(), device_, build_log, 0, nullptr, &size);
    std::string log(size, '\0');
    clGetProgramBuildInfo(program.get(), device_, build_log, size, log.data(), nullptr);
    throw DeviceError("OpenCL could not compile a kernel (error " + std::to_string(status) +
                      "):\n" + log);
  }

  void* map(void* buffer, std::uint64_t access, std::size_t bytes) const {
    int status = 0;
    void* const memory =
        clEnqueueMapBuffer(queue_, buffer, 1, access, 0, bytes, 0, nullptr, nullptr, &status);
    check(status, "mapping memory");
    return memory;
  }

  Address enter(void* buffer, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const Address address = next_address_;
    next_address_ += (bytes / 4096 + 1) * 4096;
    buffers_[address] = {buffer, bytes};
    return address;
  }

  std::pair<void*, std::size_t> locate(Address address) {
    if (address == 0) return {};
    const std::lock_guard lock(mutex_);
    auto holder = buffers_.upper_bound(address);
    if (holder != buffers_.begin() && (--holder, address - holder->first <= holder->second.second))
      return {holder->second.first, address - holder->first};
    throw DeviceError("a device view points outside the memory of the OpenCL device " +
                      properties_.name + "; take its pointer from a DeviceArray that still exists");
  }

  static void check(int status, const char* doing) {
    if (status != 0)
      throw DeviceError(std::string("OpenCL failed while ") + doing + ": error " +
                        std::to_string(status));
  }

  Library library{"the OpenCL loader",
                  {"libOpenCL.so.1", "libOpenCL.so"},
                  "install ocl-icd-libopencl1 and a driver for the device"};
  WEFT_OPENCL_FUNCTIONS(WEFT_GPU_IMPORT)
  WEFT_OPENCL_CONSTANTS(WEFT_GPU_CONSTANT)
  void* device_ = nullptr;
  void* context_ = nullptr;
  void* queue_ = nullptr;
  std::string options_ = "-cl-std=CL1.2 -w";
  bool is_pocl_ = false;
  std::mutex mutex_;
  std::mutex launching_;
  std::map<Address, std::pair<void*, std::size_t>> buffers_;
  Address next_address_ = Address{1} << 62;  // Above all that a process can map.
};

}  // namespace weft::gpu
