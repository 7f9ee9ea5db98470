shunt_suite(cli shunt_cli nlohmann_json::nlohmann_json)
add_executable(lingering_rank lingering_rank.cpp)
target_link_libraries(lingering_rank PRIVATE shunt)
add_dependencies(test_cli shunt_command lingering_rank example_ring example_stencil example_server
                 example_client)

# Each of these needs namespaces of its own, and is reported as skipped where it cannot have them.
foreach(script two_hosts user_namespaces killed_at_start)
  shunt_add_test(cli_${script} ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh
                 ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
