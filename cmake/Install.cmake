# What `cmake --install` and the wheel hold. Every binary finds the library relative to itself.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

if(SKBUILD)
  set(library_folder lanewise)
  set(command_folder ${SKBUILD_SCRIPTS_DIR})
  set(command_rpath ${LANEWISE_WHEEL_RPATH})
else()
  set(library_folder ${CMAKE_INSTALL_LIBDIR})
  set(command_folder ${CMAKE_INSTALL_BINDIR})
  file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set(command_rpath $ORIGIN/${to_library})
endif()

install(TARGETS lanewise EXPORT lanewise
  LIBRARY DESTINATION ${library_folder} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET lanewise_cli)
  get_property(modules GLOBAL PROPERTY LANEWISE_MODULES)
  set_target_properties(lanewise ${modules} PROPERTIES INSTALL_RPATH $ORIGIN)
  set_target_properties(lanewise_cli PROPERTIES INSTALL_RPATH "${command_rpath}")
  install(TARGETS ${modules} LIBRARY DESTINATION ${library_folder})
  install(TARGETS lanewise_cli RUNTIME DESTINATION ${command_folder})
endif()

if(NOT SKBUILD)
  set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lanewise)
  set(version_file ${PROJECT_BINARY_DIR}/lanewise-config-version.cmake)
  write_basic_package_version_file(${version_file} COMPATIBILITY SameMinorVersion)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/lanewise TYPE INCLUDE)
  install(TARGETS lanewise_lanes EXPORT lanewise)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/src/ DESTINATION ${LANEWISE_KERNEL_HEADERS}
    FILES_MATCHING PATTERN *.hpp PATTERN *.cuh PATTERN io EXCLUDE PATTERN mri EXCLUDE PATTERN simulate EXCLUDE)
  install(EXPORT lanewise NAMESPACE lanewise:: FILE lanewise-config.cmake DESTINATION ${package_folder})
  install(FILES ${version_file} DESTINATION ${package_folder})
endif()
