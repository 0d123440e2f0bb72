find_package(Threads REQUIRED)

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

add_subdirectory(compile_errors)
if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/gpu/CMakeLists.txt")
  add_subdirectory(gpu)
endif()
if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/ad/CMakeLists.txt")
  add_subdirectory(ad)
endif()
