# Each file here is one program that checks its own result, so each is also a test.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE weft::weft weft_warnings weft_test_arch)

  if(DEFINED first_example)
    target_precompile_headers(${name} REUSE_FROM ${first_example})
  else()
    target_precompile_headers(${name} PRIVATE <weft/weft.hpp> example.hpp)
    set(first_example ${name})
  endif()

  if(BUILD_TESTING)
    add_dependencies(weft_tests ${name})
    add_test(NAME example.${name} COMMAND ${name})
  endif()
endforeach()

add_subdirectory(equalise)
add_subdirectory(sparse_jacobian)
