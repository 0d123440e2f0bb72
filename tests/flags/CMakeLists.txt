# What users' compiler flags do to Weft.

# One function in files built for different instruction sets and levels of optimisation. The linker
# keeps the first copy of an inline function, so both orders are tried.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  foreach(build plain native)
    add_library(flags_${build} OBJECT shared_function.cpp)
    target_compile_definitions(flags_${build} PRIVATE CALLER=call_${build})
    target_link_libraries(flags_${build} PUBLIC weft::weft weft_warnings)
  endforeach()
  target_compile_options(flags_plain PRIVATE -O0)
  target_compile_options(flags_native PRIVATE -march=native)
  add_library(flags_main OBJECT main.cpp)

  foreach(order "plain;native" "native;plain")
    string(REPLACE ";" "_" name "flags_${order}")
    list(TRANSFORM order PREPEND flags_)
    add_executable(${name})
    target_link_libraries(${name} PRIVATE ${order} flags_main)
    add_dependencies(weft_tests ${name})
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
endif()

foreach(flag -ffast-math -ffinite-math-only -funsafe-math-optimizations -fno-signed-zeros)
  add_test(NAME flags_refused${flag}
    COMMAND "${CMAKE_CXX_COMPILER}" ${flag} -fsyntax-only -x c++
      "${PROJECT_SOURCE_DIR}/include/weft/support/platform.hpp")
  set_tests_properties(flags_refused${flag} PROPERTIES PASS_REGULAR_EXPRESSION "weft: .*-fno-fast-math")
endforeach()
