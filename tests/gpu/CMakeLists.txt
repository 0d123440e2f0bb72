# Linking this makes support::on_every_target include the GPUs.
add_library(weft_test_gpus STATIC ../support/gpus.cpp)
target_include_directories(weft_test_gpus PUBLIC ..)
target_compile_definitions(weft_test_gpus PUBLIC WEFT_TEST_GPUS)
target_link_libraries(weft_test_gpus PUBLIC weft::gpu weft_catch weft_warnings)
target_compile_options(weft_test_gpus PRIVATE -O1) # Half the time of -O3 to build.
target_link_libraries(language_tests PRIVATE weft_test_gpus)

file(GLOB gpu_sources CONFIGURE_DEPENDS *.cpp)
add_executable(gpu_tests ${gpu_sources})
target_include_directories(gpu_tests PRIVATE "${PROJECT_SOURCE_DIR}/bench")
target_link_libraries(gpu_tests PRIVATE weft_test_gpus Threads::Threads)
target_precompile_headers(gpu_tests REUSE_FROM language_tests)
add_dependencies(weft_tests gpu_tests)

# Only to check Weft's own declarations of the drivers against.
find_path(WEFT_CUDA_INCLUDE nvrtc.h HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES include)
if(WEFT_CUDA_INCLUDE)
  target_include_directories(gpu_tests SYSTEM PRIVATE "${WEFT_CUDA_INCLUDE}")
endif()

foreach(source IN LISTS gpu_sources)
  cmake_path(GET source STEM topic)
  add_test(NAME gpu.${topic} COMMAND gpu_tests --filenames-as-tags "[#${topic}]")
  set_tests_properties(gpu.${topic} PROPERTIES TIMEOUT 600)
endforeach()

# Oclgrind simulates a device and checks every access. Blocks talk through global memory on
# purpose, so only the races within a block are faults.
find_file(WEFT_OCLGRIND liboclgrind-rt-icd.so PATHS /usr/lib /usr/local/lib PATH_SUFFIXES oclgrind)
if(WEFT_OCLGRIND)
  add_test(NAME gpu.oclgrind COMMAND gpu_tests "[simulated]")
  set_tests_properties(gpu.oclgrind PROPERTIES
    TIMEOUT 600
    ENVIRONMENT "OCL_ICD_VENDORS=${WEFT_OCLGRIND};OCLGRIND_DATA_RACES=1;OCLGRIND_MAX_ERRORS=1000000"
    FAIL_REGULAR_EXPRESSION "race at local;Invalid (read|write);Unaligned;divergence;Skipping the target OpenCL")
else()
  message(STATUS "Oclgrind was not found, so GPU kernels will not be checked for races")
endif()
