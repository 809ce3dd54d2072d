# `cmake --install`: the library, its headers, the command line, and the package that `find_package` reads.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/loopwright)

install(TARGETS loopwright loopwright_cli EXPORT loopwright INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET loopwright_import_c)
  install(TARGETS loopwright_import_c)
endif()
get_property(header_folders GLOBAL PROPERTY loopwright_header_folders)
install(DIRECTORY ${header_folders} TYPE INCLUDE)

install(EXPORT loopwright NAMESPACE loopwright:: FILE loopwright-targets.cmake DESTINATION ${package_folder})
# Before 1.0, a minor version may break its users.
write_basic_package_version_file(loopwright-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/loopwright-config.cmake cmake/add_kernels.cmake
              ${PROJECT_BINARY_DIR}/loopwright-config-version.cmake DESTINATION ${package_folder})

install(FILES LICENSE TYPE DOC)
