cmake_minimum_required(VERSION 3.22)
project(
  weft
  VERSION 0.1.0
  DESCRIPTION "A header-only C++20 array language, fused at compile time, for CPUs and GPUs"
  LANGUAGES CXX)

include(GNUInstallDirs)
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

find_package(TBB 2021 CONFIG REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(SLEEF MODULE REQUIRED)

add_library(weft INTERFACE)
add_library(weft::weft ALIAS weft)
target_compile_features(weft INTERFACE cxx_std_20)
target_link_libraries(weft INTERFACE TBB::tbb Boost::headers SLEEF::sleef)

# A parent project sees system headers, as it would from an install, so its own warning flags do
# not reach into Weft.
if(NOT PROJECT_IS_TOP_LEVEL)
  set(weft_header_kind SYSTEM)
endif()
target_include_directories(weft ${weft_header_kind} INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

# The CUDA and OpenCL drivers are opened at run time, so neither is needed to build.
add_library(weft_gpu INTERFACE)
add_library(weft::gpu ALIAS weft_gpu)
set_target_properties(weft_gpu PROPERTIES EXPORT_NAME gpu)
target_link_libraries(weft_gpu INTERFACE weft ${CMAKE_DL_LIBS})

option(WEFT_INSTALL "Generate Weft's install rules" ${PROJECT_IS_TOP_LEVEL})
if(WEFT_INSTALL)
  include(WeftInstall)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

option(BUILD_TESTING "Build the tests" ON)
option(WEFT_BUILD_EXAMPLES "Build the examples" ${BUILD_TESTING})
option(WEFT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(WEFT_WERROR "Treat warnings in Weft's own code as errors" OFF)

include(WeftDevelopment)
if(WEFT_INSTALL)
  include(WeftPackage)
endif()

if(BUILD_TESTING OR WEFT_BUILD_BENCHMARKS)
  set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Weft uses only MPI's C interface")
  find_package(MPI QUIET COMPONENTS CXX)
endif()

if(BUILD_TESTING)
  enable_testing()
  include(WeftTesting)
  add_subdirectory(tests)
endif()
if(WEFT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(WEFT_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
