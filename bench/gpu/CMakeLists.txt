add_library(gpu_bench_device STATIC device.cpp)
target_link_libraries(gpu_bench_device PUBLIC bench_harness weft::gpu)

add_executable(gpu_bench copies.cpp flat.cpp gradients.cpp nests.cpp)
target_link_libraries(gpu_bench PRIVATE bench_main gpu_bench_device)

add_executable(gpu_goals goals.cpp)
target_link_libraries(gpu_goals PRIVATE gpu_bench_device)

option(WEFT_BUILD_CUDA_PEERS "Build the CUB and Thrust peers, which need nvcc" OFF)
if(WEFT_BUILD_CUDA_PEERS)
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 90)
  endif()
  enable_language(CUDA)
  add_executable(gpu_peers peers.cu)
  # CMake 3.25.1 and older cannot ask nvcc for C++20.
  target_compile_options(gpu_peers PRIVATE -std=c++20 --extended-lambda --expt-relaxed-constexpr)
  # Linked without the harness's warnings, which nvcc does not take.
  target_include_directories(gpu_peers PRIVATE ..)
  target_link_libraries(gpu_peers PRIVATE $<LINK_ONLY:bench_main>)
endif()
