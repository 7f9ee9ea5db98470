shunt_suite(security shunt_sim shunt_sim_headers PkgConfig::rdma)
target_sources(test_security PRIVATE ../device/side.cpp)
add_dependencies(test_security shunt_command)
