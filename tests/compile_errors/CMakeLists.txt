# Each file here is a correct program until MISTAKE is defined. Then it must fail to compile with a
# message that matches its "Expected:" line. Building the correct form too shows that the mistake is
# what fails.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(corrected_programs OBJECT ${sources})
target_link_libraries(corrected_programs PRIVATE weft::weft weft_warnings weft_test_arch)
target_compile_options(corrected_programs PRIVATE -O0)
add_dependencies(weft_tests corrected_programs)

foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  file(STRINGS "${source}" expected REGEX "^// Expected: ")
  string(REPLACE "// Expected: " "" expected "${expected}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")

  add_library(mistake_${name} OBJECT EXCLUDE_FROM_ALL "${source}")
  target_link_libraries(mistake_${name} PRIVATE weft::weft)
  target_compile_definitions(mistake_${name} PRIVATE MISTAKE)
  set_target_properties(mistake_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

  add_test(NAME compile_error.${name}
    COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" --config $<CONFIG>
      --target mistake_${name})
  set_tests_properties(compile_error.${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "${expected}"
    RESOURCE_LOCK build_tree)
endforeach()
