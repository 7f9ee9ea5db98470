shunt_suite(sim shunt_sim shunt_sim_headers shunt_conformance nlohmann_json::nlohmann_json)
target_sources(test_sim PRIVATE ${PROJECT_SOURCE_DIR}/examples/simulation/stencil_test.cpp)
add_dependencies(test_sim shunt_command)
