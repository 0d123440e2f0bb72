# One test for each macro in mistakes.cpp. They only parse, from a precompiled header.

set(flags -std=c++20 -DWEFT_BASELINE_ONLY
  "-I$<JOIN:$<TARGET_PROPERTY:weft::gpu,INTERFACE_INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")
separate_arguments(user_flags NATIVE_COMMAND "${CMAKE_CXX_FLAGS}")
list(APPEND flags ${user_flags})

# Both compilers look for it beside a header that is named by -include.
set(prelude "${CMAKE_CURRENT_BINARY_DIR}/prelude.hpp")
configure_file(prelude.hpp "${prelude}" COPYONLY)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(precompiled "${prelude}.gch")
  list(APPEND flags --param=ggc-min-heapsize=1000000)
else()
  set(precompiled "${prelude}.pch")
  list(APPEND flags -fpch-instantiate-templates)
endif()
add_custom_command(OUTPUT "${precompiled}"
  COMMAND "${CMAKE_CXX_COMPILER}" "${flags}" -MD -MF "${precompiled}.d" -MT "${precompiled}"
    -x c++-header "${prelude}" -o "${precompiled}"
  DEPENDS "${prelude}" DEPFILE "${precompiled}.d" COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(mistakes_prelude DEPENDS "${precompiled}")
add_dependencies(weft_tests mistakes_prelude)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS mistakes.cpp)
file(READ mistakes.cpp source)
string(REGEX MATCHALL "#ifdef [A-Z_]+" mistakes "${source}")
list(TRANSFORM mistakes REPLACE "#ifdef " "")
foreach(mistake IN LISTS mistakes)
  string(TOLOWER ${mistake} name)
  add_test(NAME compile_error.${name}
    COMMAND "${CMAKE_COMMAND}" -DMISTAKE=${mistake}
      "-DCOMPILER=${CMAKE_CXX_COMPILER};${flags};-include;${prelude}"
      -P "${CMAKE_CURRENT_SOURCE_DIR}/check.cmake")
endforeach()
