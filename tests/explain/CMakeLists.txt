shunt_suite(explain shunt_cli nlohmann_json::nlohmann_json)
add_dependencies(test_explain shunt_command)
