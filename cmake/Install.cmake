# What `cmake --install`, the wheel and the .deb hold. Every binary finds the library relative to itself.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

get_property(modules GLOBAL PROPERTY LANEWISE_MODULES)
set_target_properties(lanewise ${modules} PROPERTIES INSTALL_RPATH $ORIGIN)

# The component `wheel` is the compiled part of the Python package. It is installed only when asked for.
if(TARGET lanewise_python)
  set_target_properties(lanewise_python PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS lanewise ${modules} lanewise_python LIBRARY DESTINATION lanewise COMPONENT wheel EXCLUDE_FROM_ALL)
endif()

if(SKBUILD)
  set_target_properties(lanewise_cli PROPERTIES INSTALL_RPATH "${LANEWISE_WHEEL_RPATH}")
  install(TARGETS lanewise_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
  return()
endif()

install(TARGETS lanewise lanewise_lanes EXPORT lanewise INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/lanewise TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/src/ DESTINATION ${LANEWISE_KERNEL_HEADERS}
  FILES_MATCHING PATTERN *.hpp PATTERN *.cuh PATTERN io EXCLUDE PATTERN mri EXCLUDE PATTERN simulate EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lanewise)
set(version_file ${PROJECT_BINARY_DIR}/lanewise-config-version.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY SameMajorVersion)
install(EXPORT lanewise NAMESPACE lanewise:: FILE lanewise-config.cmake DESTINATION ${package_folder})
install(FILES ${version_file} DESTINATION ${package_folder})

if(NOT TARGET lanewise_cli)
  return()
endif()

file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(lanewise_cli PROPERTIES INSTALL_RPATH $ORIGIN/${to_library})
install(TARGETS lanewise_cli ${modules} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The Lanewise developers")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MRI reconstruction, planetary orbits and their kernels on CPUs and GPUs")
  set(CPACK_PACKAGE_DESCRIPTION "The lanewise command, the C++ library, its headers and its CMake package.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # The first is loaded by name, to draw plots as PNG. The compiler's copy of the second may be in no package.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "librsvg2-2, libgomp1")
  # For lanewise::lanes.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS libhwy-dev)
  include(CPack)
endif()
