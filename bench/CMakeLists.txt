# Weft and its peers are separate programs. In one, the linker could give Weft an inline function
# that was built with the peers' flags, and -ffast-math would flush Weft's subnormals.

find_package(benchmark CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)

option(WEFT_QUICK_BENCHMARKS "Build the benchmarks quickly, only to check their results" OFF)
if(WEFT_QUICK_BENCHMARKS)
  add_compile_options(-O1 -march=native $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1000000>)
endif()

# The gradients are one more theme, whose only peers are in Python.
set(themes all_pairs flat irregular reorder rows stencils)

# Sets `out` to the source file of each theme in `folder`.
function(theme_sources out folder)
  list(TRANSFORM themes REPLACE "(.+)" "${folder}/\\1.cpp" OUTPUT_VARIABLE sources)
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

# Built once with plain flags, so every program sees the same inputs and references.
theme_sources(problem_sources problems)
add_library(bench_harness STATIC
  harness/data.cpp harness/measure.cpp harness/suite.cpp problems/gradients.cpp ${problem_sources})
target_include_directories(bench_harness PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(bench_harness PUBLIC weft_warnings)

add_library(bench_main STATIC harness/main.cpp)
target_link_libraries(bench_main PUBLIC bench_harness)

theme_sources(weft_sources cpu)
add_executable(bench_weft cpu/gradients.cpp ${weft_sources})
target_link_libraries(bench_weft PRIVATE bench_main weft::weft)
# Three instruction sets would take minutes and gigabytes to build, and only this one would run.
set_source_files_properties(cpu/gradients.cpp PROPERTIES COMPILE_OPTIONS -march=native)

theme_sources(peer_sources peers)
add_executable(bench_peers ${peer_sources})
target_link_libraries(bench_peers PRIVATE bench_main Eigen3::Eigen TBB::tbb)
target_link_options(bench_peers PRIVATE -ffast-math) # Flushes subnormals, which linrec relies on.

set(peer_flags -O3 -march=native -ffast-math -fopenmp-simd)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND peer_flags -mprefer-vector-width=512 $<$<CXX_COMPILER_ID:Clang>:-fveclib=libmvec>)
  target_sources(bench_peers PRIVATE peers/roofs.cpp)
  target_link_libraries(bench_peers PRIVATE mvec)
endif()
# GCC 12 warns about its own AVX-512 intrinsics once Eigen has inlined them.
target_compile_options(bench_peers PRIVATE
  ${peer_flags} $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

add_library(bench_loops OBJECT overhead/loops.cpp)
target_link_libraries(bench_loops PRIVATE bench_harness)
target_compile_options(bench_loops PRIVATE ${peer_flags})

add_executable(bench_overhead overhead/calls.cpp)
target_link_libraries(bench_overhead PRIVATE
  bench_harness bench_loops benchmark::benchmark weft::weft)

add_executable(bench_copies copies/copies.cpp)
target_link_libraries(bench_copies PRIVATE bench_harness weft::weft)

add_library(bench_baselines OBJECT fields/baselines.cpp)
target_link_libraries(bench_baselines PRIVATE bench_harness Eigen3::Eigen TBB::tbb)
target_compile_options(bench_baselines PRIVATE
  ${peer_flags} $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

add_executable(bench_fields fields/main.cpp)
target_link_libraries(bench_fields PRIVATE bench_baselines bench_harness weft::weft)
target_compile_options(bench_fields PRIVATE -march=native) # As for the gradients.

add_subdirectory(gpu)
add_subdirectory(gradbench)
add_subdirectory(mpi)
