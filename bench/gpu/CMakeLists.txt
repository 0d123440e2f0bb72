add_executable(gpu_bench copies.cpp device.cpp flat.cpp nests.cpp)
target_link_libraries(gpu_bench PRIVATE bench_main weft::gpu)
