# Settings for Weft's own tests, examples and benchmarks. None of them reaches a consumer.

get_property(weft_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(NOT weft_multi_config AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# Sizes and indices are signed, and they index standard containers throughout. GCC's -Wconversion
# allows that; -Wno-sign-conversion makes Clang's agree.
add_library(weft_warnings INTERFACE)
target_compile_options(weft_warnings INTERFACE
  -Wall -Wextra -Wconversion -Wno-sign-conversion $<$<BOOL:${WEFT_WERROR}>:-Werror>)

# Building a nest for every instruction set takes more than twice as long as for one.
set(WEFT_TEST_ARCH native CACHE STRING
  "The -march of the larger tests and of the examples; empty for every instruction set")
add_library(weft_test_arch INTERFACE)
if(WEFT_TEST_ARCH AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(weft_test_arch INTERFACE -march=${WEFT_TEST_ARCH})
endif()
