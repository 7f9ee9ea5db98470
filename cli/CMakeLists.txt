shunt_layer(cli shunt_api_headers shunt_sim_headers)

# The subcommands are a library, so that tests can link their parts.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(shunt_cli STATIC ${sources})
target_link_libraries(shunt_cli PUBLIC shunt_internals shunt_sim shunt_cli_headers
                      PRIVATE nlohmann_json::nlohmann_json PkgConfig::hwloc Threads::Threads)

add_executable(shunt_command main.cpp)
set_target_properties(shunt_command PROPERTIES OUTPUT_NAME shunt)
add_executable(shunt::command ALIAS shunt_command)
target_compile_definitions(shunt_command PRIVATE SHUNT_VERSION="${PROJECT_VERSION}")
target_link_libraries(shunt_command PRIVATE shunt_cli CLI11::CLI11)
# Parsing a command line is no hot path, and CLI11 is slow to optimise.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O1)

file(RELATIVE_PATH bin_to_provider ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/libfabric)
set_source_files_properties(mpirun/command.cpp PROPERTIES
                            COMPILE_DEFINITIONS SHUNT_BIN_TO_PROVIDER="${bin_to_provider}")
add_dependencies(shunt_command shunt_provider)
