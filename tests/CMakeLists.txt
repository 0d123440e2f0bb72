find_package(Threads REQUIRED)

# These compile hundreds of programs. The examples and the benchmarks cover full optimisation.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O1>
  $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1000000>)

file(GLOB language_sources CONFIGURE_DEPENDS language/*.cpp)
add_executable(language_tests ${language_sources})
target_include_directories(language_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(language_tests PRIVATE weft::gpu weft_catch weft_warnings Threads::Threads)
target_precompile_headers(language_tests PRIVATE support/support.hpp)
add_dependencies(weft_tests language_tests)

# One CTest test for each file. A broken complexity guarantee shows as a timeout.
foreach(source IN LISTS language_sources)
  cmake_path(GET source STEM topic)
  add_test(NAME language.${topic} COMMAND language_tests --filenames-as-tags "[#${topic}]")
  set_tests_properties(language.${topic} PROPERTIES TIMEOUT 600)
endforeach()

add_subdirectory(gpu)
add_subdirectory(ad)
add_subdirectory(compiler)
add_subdirectory(compile_errors)
