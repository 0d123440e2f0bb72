add_executable(sparse_jacobian main.cpp)
target_link_libraries(sparse_jacobian PRIVATE weft::gpu weft_warnings weft_test_arch)

if(BUILD_TESTING)
  add_dependencies(weft_tests sparse_jacobian)
  add_test(NAME example.sparse_jacobian COMMAND sparse_jacobian)
  set_tests_properties(example.sparse_jacobian PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
endif()
