cmake_minimum_required(VERSION 3.22)
project(pricing LANGUAGES CXX)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# In your own package, use FetchContent or find_package(weft).
add_subdirectory(../.. weft)

# Without NOMINSIZE, nanobind would optimise the kernels for size.
nanobind_add_module(_kernels NOMINSIZE src/kernels.cpp)
target_link_libraries(_kernels PRIVATE weft::weft)
install(TARGETS _kernels LIBRARY DESTINATION pricing)
