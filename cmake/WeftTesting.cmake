# Defines weft_catch, which is Catch2 with a main, and weft_tests, which builds all that ctest runs.

find_package(Catch2 CONFIG REQUIRED)

add_library(weft_catch INTERFACE)
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  target_link_libraries(weft_catch INTERFACE Catch2::Catch2WithMain)
  target_compile_definitions(weft_catch INTERFACE WEFT_CATCH_V3)
else()
  set(weft_catch_main "${PROJECT_BINARY_DIR}/catch_main.cpp")
  file(CONFIGURE OUTPUT "${weft_catch_main}"
    CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  add_library(weft_catch_main STATIC "${weft_catch_main}")
  target_link_libraries(weft_catch_main PUBLIC Catch2::Catch2)
  # The runner's speed does not matter, and optimising it takes longer than most tests.
  target_compile_options(weft_catch_main PRIVATE -O0)
  target_link_libraries(weft_catch INTERFACE weft_catch_main)
endif()

add_custom_target(weft_tests)

# Stands for tests that lack an optional dependency, so that CTest reports them as skipped.
function(weft_skipped_test name reason)
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "Skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
endfunction()
