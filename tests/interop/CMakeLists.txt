# Other libraries' arrays, printing, explain and the profile. A file whose library is missing is
# skipped.

find_package(Eigen3 CONFIG QUIET)
find_path(WEFT_DLPACK_INCLUDE dlpack/dlpack.h)
# No supported compiler has std::mdspan in C++20, but CUDA's standard library does.
find_path(WEFT_MDSPAN_INCLUDE cuda/std/mdspan HINTS ENV CUDA_HOME PATHS /usr/local/cuda
  PATH_SUFFIXES include/cccl include)

add_executable(interop_tests)
target_link_libraries(interop_tests PRIVATE weft_test_support)
target_compile_definitions(interop_tests PRIVATE WEFT_BASELINE_ONLY)
target_compile_options(interop_tests PRIVATE -O0)
add_dependencies(weft_tests interop_tests)

function(weft_interop_test topic found)
  if(NOT found)
    weft_skipped_test(interop.${topic} "no ${topic} header was found")
    return()
  endif()
  target_sources(interop_tests PRIVATE ${topic}.cpp)
  target_include_directories(interop_tests SYSTEM PRIVATE ${ARGN})
  add_test(NAME interop.${topic} COMMAND interop_tests --filenames-as-tags "[#${topic}]")
endfunction()

weft_interop_test(containers TRUE)
weft_interop_test(inspection TRUE)
weft_interop_test(dlpack "${WEFT_DLPACK_INCLUDE}" "${WEFT_DLPACK_INCLUDE}")
weft_interop_test(eigen "${Eigen3_FOUND}" ${EIGEN3_INCLUDE_DIRS})
weft_interop_test(mdspan "${WEFT_MDSPAN_INCLUDE}" "${WEFT_MDSPAN_INCLUDE}" "${WEFT_MDSPAN_INCLUDE}/..")
