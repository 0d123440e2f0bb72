# Built only on request: cmake --build build --target gradbench_tool
find_package(nlohmann_json 3 CONFIG QUIET)
if(NOT nlohmann_json_FOUND)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(gradbench_tool EXCLUDE_FROM_ALL ${sources})
target_include_directories(gradbench_tool PRIVATE "${PROJECT_SOURCE_DIR}/bench")
target_link_libraries(gradbench_tool PRIVATE
  bench_harness nlohmann_json::nlohmann_json weft::weft)
set_target_properties(gradbench_tool PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# The hand's Jacobian is one kernel too large for the compilers' default budgets.
set_source_files_properties(ht.cpp PROPERTIES COMPILE_OPTIONS
  "$<IF:$<CXX_COMPILER_ID:GNU>,-fconstexpr-ops-limit=1000000000,-fconstexpr-steps=100000000>")
