# A module for test_bindings.py. The interpreter that CMake finds needs nanobind, NumPy and pytest.

find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND "${Python_EXECUTABLE}" -c
      "import nanobind, numpy, pytest; print(nanobind.cmake_dir())"
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT nanobind_ROOT)
  weft_skipped_test(python "no Python with nanobind, NumPy and pytest was found")
  return()
endif()

find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(probe NB_SUPPRESS_WARNINGS probe.cpp)
target_link_libraries(probe PRIVATE weft::weft weft_warnings)
target_compile_definitions(probe PRIVATE WEFT_BASELINE_ONLY)
target_compile_options(probe PRIVATE -O0)
target_compile_options(nanobind-static PRIVATE -O0)
add_dependencies(weft_tests probe)

add_test(NAME python
  COMMAND "${Python_EXECUTABLE}" -B -m pytest -q -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(python PROPERTIES TIMEOUT 300 ENVIRONMENT "PYTHONPATH=$<TARGET_FILE_DIR:probe>")
