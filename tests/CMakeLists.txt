find_package(Threads REQUIRED)

# These compile hundreds of programs. The examples and the benchmarks cover full optimisation.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O1>
  $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1000000>)

# Linking this makes support::on_every_target include the GPUs.
add_library(weft_test_support STATIC support/gpus.cpp)
target_include_directories(weft_test_support PUBLIC .)
target_compile_definitions(weft_test_support PUBLIC WEFT_TEST_GPUS)
target_link_libraries(weft_test_support PUBLIC weft::gpu weft_catch weft_warnings Threads::Threads)

# Builds a folder into the program FOLDER_tests, with a CTest test for each file. A broken complexity
# guarantee shows as a timeout. The program's flags and precompiled header are those of `like`.
function(weft_test_folder folder like)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE weft_test_support
    $<$<STREQUAL:${like},nested>:weft_test_arch>)
  if(folder STREQUAL like)
    target_precompile_headers(${folder}_tests PRIVATE support/support.hpp)
  else()
    target_precompile_headers(${folder}_tests REUSE_FROM ${like}_tests)
  endif()
  add_dependencies(weft_tests ${folder}_tests)

  foreach(source IN LISTS sources)
    cmake_path(GET source STEM topic)
    add_test(NAME ${folder}.${topic} COMMAND ${folder}_tests --filenames-as-tags "[#${topic}]")
    set_tests_properties(${folder}.${topic} PROPERTIES TIMEOUT 600)
  endforeach()
endfunction()

# For every instruction set.
weft_test_folder(language language)
weft_test_folder(compiler language)

# For WEFT_TEST_ARCH alone.
weft_test_folder(nested nested)
weft_test_folder(interface nested)
weft_test_folder(ad nested)
weft_test_folder(gpu nested)

add_subdirectory(gpu)
add_subdirectory(compile_errors)
add_subdirectory(flags)
add_subdirectory(interop)
add_subdirectory(mpi)
add_subdirectory(python)
