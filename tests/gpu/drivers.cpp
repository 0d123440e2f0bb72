// Weft declares the drivers' functions itself. These tests hold that against the vendors' headers.
#include "gpu/watch.hpp"

#if __has_include(<cuda.h>) && __has_include(<nvrtc.h>)
#include <cuda.h>
#include <nvrtc.h>
#define WEFT_HAS_CUDA_HEADERS
#endif

#if __has_include(<cublasLt.h>)
#include <cublasLt.h>
#define WEFT_HAS_CUBLAS_HEADERS
#endif

#if __has_include(<CL/cl.h>)
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#define WEFT_HAS_OPENCL_HEADERS
#endif

using namespace support;
using weft::gpu::Address;

namespace {

// Whether a value of our type can stand for the vendor's. An untyped pointer stands for a handle or
// a callback, and an integer for an enumeration.
template <class Ours, class Theirs>
constexpr bool stands_for() {
  using std::is_pointer_v, std::remove_pointer_t;
  if constexpr (is_pointer_v<Ours> && is_pointer_v<Theirs>) {
    using Target = std::remove_cv_t<remove_pointer_t<Theirs>>;
    if constexpr (std::is_const_v<remove_pointer_t<Ours>> !=
                  std::is_const_v<remove_pointer_t<Theirs>>)
      return false;
    else if constexpr (std::is_void_v<remove_pointer_t<Ours>>)
      return !std::is_scalar_v<Target>;
    else
      return stands_for<std::remove_cv_t<remove_pointer_t<Ours>>, Target>();
  } else if constexpr (std::is_integral_v<Ours> &&
                       (std::is_integral_v<Theirs> || std::is_enum_v<Theirs>)) {
    return sizeof(Ours) == sizeof(Theirs) &&
           (std::is_enum_v<Theirs> || std::is_signed_v<Ours> == std::is_signed_v<Theirs>);
  } else {
    return std::is_floating_point_v<Ours> && std::is_same_v<Ours, Theirs>;
  }
}

template <class R, class... A, class S, class... B>
constexpr bool same_signature(R (*)(A...), S (*)(B...)) {
  if constexpr (sizeof...(A) != sizeof...(B))
    return false;
  else
    return stands_for<R, S>() && (stands_for<A, B>() && ...);
}

#define CHECK_FUNCTION(symbol, ...)                                                \
  {                                                                                \
    INFO(#symbol);                                                                 \
    CHECK(same_signature(std::add_pointer_t<__VA_ARGS__>{}, decltype(&symbol){})); \
  }
#define CHECK_CONSTANT(name, vendor_name, value) CHECK(static_cast<long>(vendor_name) == value);

// cuda.h renames a function whose signature has changed, and keeps the old one under the old name.
#define SPELLING(symbol) #symbol
#define CHECK_CURRENT(symbol, ...) CHECK(std::string(#symbol) == SPELLING(symbol));

}  // namespace

TEST_CASE("a declaration that differs from the vendor's is noticed") {
  using Ours = int (*)(std::size_t*, unsigned);
  CHECK(same_signature(Ours{}, Ours{}));
  CHECK_FALSE(same_signature(Ours{}, std::add_pointer_t<int(unsigned*, unsigned)>{}));
  CHECK_FALSE(same_signature(Ours{}, std::add_pointer_t<int(std::size_t*)>{}));
}

TEST_CASE("the CUDA and NVRTC declarations match the toolkit's headers") {
#ifdef WEFT_HAS_CUDA_HEADERS
  WEFT_CUDA_FUNCTIONS(CHECK_FUNCTION)
  WEFT_CUDA_FUNCTIONS(CHECK_CURRENT)
  WEFT_CUDA_OLDER_FUNCTIONS(CHECK_FUNCTION)
  WEFT_CUDA_CONSTANTS(CHECK_CONSTANT)
  CHECK(sizeof(weft::gpu::CudaDriver::KernelNode) == sizeof(CUDA_KERNEL_NODE_PARAMS));
  CHECK(sizeof(weft::gpu::CudaDriver::FillNode) == sizeof(CUDA_MEMSET_NODE_PARAMS));
  WEFT_NVRTC_FUNCTIONS(CHECK_FUNCTION)
#else
  WARN("Skipped: cuda.h and nvrtc.h were not found");
#endif
}

TEST_CASE("the cuBLASLt declarations match the toolkit's header") {
#ifdef WEFT_HAS_CUBLAS_HEADERS
  WEFT_CUBLAS_FUNCTIONS(CHECK_FUNCTION)
  WEFT_CUBLAS_CONSTANTS(CHECK_CONSTANT)
  using Choice = weft::gpu::Cublas::Choice;
  CHECK(sizeof(Choice) == sizeof(cublasLtMatmulHeuristicResult_t));
  CHECK(offsetof(Choice, state) == offsetof(cublasLtMatmulHeuristicResult_t, state));
#else
  WARN("Skipped: cublasLt.h was not found");
#endif
}

TEST_CASE("no toolkit newer than the driver is sought by name") {
  const std::vector<std::string> files = weft::gpu::toolkit_files("libnvrtc.so", 12);
  CHECK(files.front() == "libnvrtc.so.12");
  CHECK(std::ranges::none_of(files, [](const std::string& file) { return file.ends_with(".13"); }));
}

TEST_CASE("the OpenCL declarations match CL/cl.h") {
#ifdef WEFT_HAS_OPENCL_HEADERS
  WEFT_OPENCL_FUNCTIONS(CHECK_FUNCTION)
  WEFT_OPENCL_CONSTANTS(CHECK_CONSTANT)
#else
  WARN("Skipped: CL/cl.h was not found");
#endif
}

TEST_CASE("what is missing is named") {
  using weft::gpu::Library;
  CHECK(raises<weft::DeviceError>(
      [] { return Library("the driver", {"libweft-absent.so"}, "install it"); },
      {"the driver", "libweft-absent.so", "install it"}));
  CHECK(raises<weft::DeviceError>([] { return Library("maths", {"libm.so.6"}, "").find("absent"); },
                                  {"maths", "absent"}));
  on_gpus([](const weft::Gpu& gpu) {
    CHECK_FALSE(gpu.name().empty());
    if (!gpu.queue().properties().has_streams)
      CHECK(raises<weft::DeviceError>([&] { return gpu.on(&gpu.queue().driver()); }, {"OpenCL"}));
    CHECK(raises<weft::DeviceError>([&] { return gpu.tuned({.block = 48}); }, {"48"}));
  });
}
