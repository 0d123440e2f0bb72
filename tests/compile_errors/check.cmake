# Compiles one mistake, and checks that the first error is Weft's, says the fix, and is short.

set(source "${CMAKE_CURRENT_LIST_DIR}/mistakes.cpp")
file(READ "${source}" text)
if(NOT text MATCHES "#ifdef ${MISTAKE} +// ([^\n]+)")
  message(FATAL_ERROR "${MISTAKE} does not say what to expect")
endif()
set(expected "${CMAKE_MATCH_1}")

set(ENV{LC_ALL} C)
execute_process(COMMAND ${COMPILER} -fsyntax-only -D${MISTAKE} "${source}"
  RESULT_VARIABLE status ERROR_VARIABLE output)
if(status EQUAL 0)
  message(FATAL_ERROR "it compiles")
endif()

string(REGEX MATCH "error: [^\n]*" first "${output}")
string(REGEX MATCH ": weft: .*" first "${first}")
string(FIND "${first}" "${expected}" position)
if(position EQUAL -1)
  message(FATAL_ERROR "the first error is not \"weft: ... ${expected}\":\n${output}")
endif()

# The prelude stands for a user's file, so Clang's line for including it is one too many.
string(REGEX REPLACE "In file included from [^\n]*mistakes.cpp:1:\n" "" output "${output}")
string(REGEX REPLACE "[^\n]" "" newlines "${output}")
string(LENGTH "${newlines}" lines)
if(lines GREATER 40)
  message(FATAL_ERROR "the message has ${lines} lines:\n${output}")
endif()
