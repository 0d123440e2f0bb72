# What find_package(weft) loads. Defines weft::weft and weft::gpu.

include(CMakeFindDependencyMacro)
find_dependency(TBB 2021 CONFIG)
find_dependency(Boost 1.74 CONFIG)

# Not find_dependency: on failure it would return with the caller's module path still changed.
list(PREPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
find_package(SLEEF MODULE QUIET)
list(POP_FRONT CMAKE_MODULE_PATH)
if(NOT SLEEF_FOUND)
  set(weft_FOUND FALSE)
  set(weft_NOT_FOUND_MESSAGE "Weft needs SLEEF (libsleef-dev on Debian and Ubuntu).")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/weftTargets.cmake")
