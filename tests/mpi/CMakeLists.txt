if(NOT MPI_FOUND)
  weft_skipped_test(mpi "MPI was not found (libopenmpi-dev on Debian and Ubuntu)")
  return()
endif()

add_executable(mpi_tests calls.cpp operations.cpp ranks.cpp refused.cpp)
target_include_directories(mpi_tests PRIVATE "${PROJECT_SOURCE_DIR}/bench")
target_link_libraries(mpi_tests PRIVATE weft_test_support MPI::MPI_CXX)
target_compile_definitions(mpi_tests PRIVATE WEFT_BASELINE_ONLY)
target_compile_options(mpi_tests PRIVATE -O0)
add_dependencies(weft_tests mpi_tests)

# Open MPI's settings for one machine with few cores, perhaps as root in a container.
set(environment OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
  OMPI_MCA_pml=ob1 OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
foreach(ranks IN ITEMS 1 2 3)
  add_test(NAME mpi.ranks_${ranks}
    COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:mpi_tests>)
  set_tests_properties(mpi.ranks_${ranks} PROPERTIES
    TIMEOUT 300 RESOURCE_LOCK mpiexec ENVIRONMENT "${environment}")
endforeach()

add_test(NAME mpi.refused
  COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only -DREFUSED -DWEFT_BASELINE_ONLY
    -DOMPI_SKIP_MPICXX
    "-I$<JOIN:$<TARGET_PROPERTY:mpi_tests,INCLUDE_DIRECTORIES>,;-I>"
    "${CMAKE_CURRENT_SOURCE_DIR}/refused.cpp"
  COMMAND_EXPAND_LISTS)
set_tests_properties(mpi.refused PROPERTIES PASS_REGULAR_EXPRESSION
  "reads rows that another.*writes to rows that another.*keep the distributed axis first.*: flat_map.*a loop that a map or a cond holds")
