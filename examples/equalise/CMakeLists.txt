find_package(PkgConfig REQUIRED)
pkg_check_modules(picture_libraries REQUIRED IMPORTED_TARGET stb libexif libpng)

add_library(equalise_picture STATIC picture.cpp)
target_link_libraries(equalise_picture PRIVATE PkgConfig::picture_libraries weft_warnings)

add_executable(equalise main.cpp)
target_link_libraries(equalise PRIVATE equalise_picture weft::gpu weft_warnings)

if(BUILD_TESTING)
  add_executable(equalise_picture_tests picture_test.cpp)
  target_link_libraries(equalise_picture_tests PRIVATE
    equalise_picture PkgConfig::picture_libraries weft_catch weft_warnings)
  add_dependencies(weft_tests equalise equalise_picture_tests)

  add_test(NAME equalise.picture_files COMMAND equalise_picture_tests)

  add_test(NAME equalise.generated COMMAND equalise)
  add_test(NAME equalise.from_file COMMAND equalise generated-equalised.png)
  add_test(NAME equalise.keeps_input
    COMMAND equalise generated-equalised.png ./generated-equalised.png)
  add_test(NAME equalise.unreadable COMMAND equalise "${CMAKE_CURRENT_LIST_FILE}")

  set_tests_properties(equalise.generated PROPERTIES FIXTURES_SETUP generated_picture)
  set_tests_properties(equalise.from_file equalise.keeps_input
    PROPERTIES FIXTURES_REQUIRED generated_picture)
  set_tests_properties(equalise.keeps_input PROPERTIES PASS_REGULAR_EXPRESSION "is the input")
  set_tests_properties(equalise.unreadable
    PROPERTIES PASS_REGULAR_EXPRESSION "^equalise: cannot read [^\n]*\n$")
endif()
