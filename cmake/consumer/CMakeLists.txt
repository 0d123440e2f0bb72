# An outside project that takes Weft by the route named in ROUTE. ./check tries them all.

cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

include(CTest) # Turns BUILD_TESTING on, which must not bring in Weft's tests.

if(ROUTE STREQUAL "find_package")
  find_package(weft 0.1 REQUIRED)
elseif(ROUTE STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY "${WEFT_URL}" GIT_TAG "${WEFT_COMMIT}")
  FetchContent_MakeAvailable(weft)
elseif(ROUTE STREQUAL "add_subdirectory")
  add_subdirectory("${WEFT_SOURCE}" weft)
else()
  message(FATAL_ERROR "Set ROUTE to find_package, FetchContent or add_subdirectory.")
endif()

if(TARGET weft_tests OR TARGET weft_warnings OR CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "Weft's development settings reached its consumer.")
endif()

add_executable(on_cpu on_cpu.cpp)
target_link_libraries(on_cpu PRIVATE weft::weft)

add_executable(on_gpu on_gpu.cpp)
target_link_libraries(on_gpu PRIVATE weft::gpu)

add_executable(portable EXCLUDE_FROM_ALL portable.cpp)
target_link_libraries(portable PRIVATE weft::weft)
