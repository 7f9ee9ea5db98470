shunt_suite(verbs shunt_sim shunt_sim_headers)
add_dependencies(test_verbs shunt_command)

# For the cases in tests/rdma.
add_executable(verbs_rank rank.cpp)
target_link_libraries(verbs_rank PRIVATE shunt shunt_tests_headers)
