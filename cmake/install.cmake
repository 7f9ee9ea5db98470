# Installs the libraries, their headers, the command, a CMake package and a pkg-config file.
# Nothing installed names the prefix, so `cmake --install --prefix` works and the tree can move.
include(CMakePackageConfigHelpers)

install(TARGETS shunt EXPORT shunt-targets)
install(DIRECTORY api/include/shunt api/types/shunt TYPE INCLUDE)

if(SHUNT_BUILD_TOOLS)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(shunt_command PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}"
                        EXPORT_NAME command)
  set_target_properties(shunt_sim shunt_internals PROPERTIES INSTALL_RPATH "$ORIGIN")
  install(TARGETS shunt_sim shunt_command EXPORT shunt-targets)
  install(TARGETS shunt_internals EXPORT shunt-targets LIBRARY NAMELINK_SKIP)
  install(DIRECTORY sim/include/shunt TYPE INCLUDE)

  # The command writes its own manual page, so the page cannot drift from --help.
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:shunt_command>\" --manual COMMAND gzip -9n
                OUTPUT_FILE \"${PROJECT_BINARY_DIR}/shunt.1.gz\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${PROJECT_BINARY_DIR}/shunt.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

  set(doc_dir ${CMAKE_INSTALL_DATAROOTDIR}/doc/shunt)
  install(FILES README.md CHANGELOG.md DESTINATION ${doc_dir})
  install(DIRECTORY docs examples DESTINATION ${doc_dir} PATTERN CMakeLists.txt EXCLUDE)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/shunt)
install(EXPORT shunt-targets NAMESPACE shunt:: DESTINATION ${package_dir})
write_basic_package_version_file(shunt-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/shunt-config.cmake ${PROJECT_BINARY_DIR}/shunt-config-version.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/shunt.pc.in shunt.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/shunt.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
