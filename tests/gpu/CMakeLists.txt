target_include_directories(gpu_tests PRIVATE "${PROJECT_SOURCE_DIR}/bench")

# Only to check Weft's own declarations of the drivers against.
find_path(WEFT_CUDA_INCLUDE nvrtc.h HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES include)
if(WEFT_CUDA_INCLUDE)
  target_include_directories(gpu_tests SYSTEM PRIVATE "${WEFT_CUDA_INCLUDE}")
endif()

# Weft's CUDA driver, against a stand-in for NVIDIA's libraries.
if(WEFT_CUDA_INCLUDE AND EXISTS "${WEFT_CUDA_INCLUDE}/cublasLt.h")
  set(mock_folder "${CMAKE_CURRENT_BINARY_DIR}/mock")
  add_library(mock_cuda MODULE mock/cuda.cpp)
  target_include_directories(mock_cuda SYSTEM PRIVATE "${WEFT_CUDA_INCLUDE}")
  target_link_libraries(mock_cuda PRIVATE weft::gpu weft_warnings)
  set_target_properties(mock_cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${mock_folder}")
  foreach(name libcuda.so.1 libnvrtc.so.13 libcublasLt.so.13)
    add_custom_command(TARGET mock_cuda POST_BUILD
      COMMAND "${CMAKE_COMMAND}" -E create_symlink $<TARGET_FILE_NAME:mock_cuda> "${mock_folder}/${name}")
  endforeach()
  add_dependencies(weft_tests mock_cuda)
  add_test(NAME gpu.mock_cuda COMMAND gpu_tests "[cuda]")
  set_tests_properties(gpu.mock_cuda PROPERTIES
    TIMEOUT 600 ENVIRONMENT "LD_LIBRARY_PATH=${mock_folder};WEFT_TEST_GPU=CUDA")
else()
  message(STATUS "The CUDA toolkit was not found, so Weft's CUDA driver will not be run")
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
