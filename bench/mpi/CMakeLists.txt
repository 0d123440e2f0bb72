# Built only on request: cmake --build build --target bench_mpi
if(NOT MPI_FOUND)
  return()
endif()

add_executable(bench_mpi EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(bench_mpi PRIVATE bench_harness weft::weft weft_test_arch MPI::MPI_CXX)
