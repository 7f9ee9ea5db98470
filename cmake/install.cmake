# Installs the libraries, their headers, the command, a CMake package and a pkg-config file.
# Nothing installed names the prefix, so `cmake --install --prefix` works and the tree can move.
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(shunt_command PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_target_properties(shunt_sim shunt_internals PROPERTIES INSTALL_RPATH "$ORIGIN")

install(TARGETS shunt shunt_sim EXPORT shunt-targets)
install(TARGETS shunt_internals EXPORT shunt-targets LIBRARY NAMELINK_SKIP)
install(TARGETS shunt_command)
file(GLOB public_headers CONFIGURE_DEPENDS api/include/shunt api/types/shunt sim/include/shunt)
install(DIRECTORY ${public_headers} TYPE INCLUDE FILES_MATCHING PATTERN *.hpp PATTERN *.h)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/shunt)
install(EXPORT shunt-targets NAMESPACE shunt:: DESTINATION ${package_dir})
write_basic_package_version_file(shunt-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/shunt-config.cmake ${PROJECT_BINARY_DIR}/shunt-config-version.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/shunt.pc.in shunt.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/shunt.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
