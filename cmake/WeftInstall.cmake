# Installs the headers, the CMake package and the pkg-config files. Every path in them is relative,
# so an install can be moved.

include(CMakePackageConfigHelpers)

set(weft_cmake_dir "${CMAKE_INSTALL_DATADIR}/cmake/weft")
set(weft_pkgconfig_dir "${CMAKE_INSTALL_DATADIR}/pkgconfig")

install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/weft")

install(TARGETS weft weft_gpu EXPORT weftTargets)
install(EXPORT weftTargets NAMESPACE weft:: DESTINATION "${weft_cmake_dir}")
write_basic_package_version_file("${PROJECT_BINARY_DIR}/weftConfigVersion.cmake"
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(
  FILES "${CMAKE_CURRENT_LIST_DIR}/weftConfig.cmake"
        "${CMAKE_CURRENT_LIST_DIR}/FindSLEEF.cmake"
        "${PROJECT_BINARY_DIR}/weftConfigVersion.cmake"
  DESTINATION "${weft_cmake_dir}")

cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX
  BASE_DIRECTORY "${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig" OUTPUT_VARIABLE weft_pkgconfig_to_prefix)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR
  BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" OUTPUT_VARIABLE weft_prefix_to_headers)
list(TRANSFORM CMAKE_DL_LIBS PREPEND "-l" OUTPUT_VARIABLE weft_dl_flags)
foreach(module IN ITEMS weft weft-gpu)
  configure_file("${CMAKE_CURRENT_LIST_DIR}/${module}.pc.in" "${module}.pc" @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${module}.pc" DESTINATION "${weft_pkgconfig_dir}")
endforeach()
