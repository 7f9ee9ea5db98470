shunt_suite(api shunt_api_headers)
add_executable(api_rank rank.cpp)
target_link_libraries(api_rank PRIVATE shunt shunt_tests_headers)
add_dependencies(test_api api_rank example_own_transport shunt_command)
