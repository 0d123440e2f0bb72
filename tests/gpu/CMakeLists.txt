target_include_directories(gpu_tests PRIVATE "${PROJECT_SOURCE_DIR}/bench")

# Only to check Weft's own declarations of the drivers against.
find_path(WEFT_CUDA_INCLUDE nvrtc.h HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES include)
if(WEFT_CUDA_INCLUDE)
  target_include_directories(gpu_tests SYSTEM PRIVATE "${WEFT_CUDA_INCLUDE}")
endif()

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
