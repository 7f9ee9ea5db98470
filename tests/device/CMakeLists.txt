shunt_suite(device shunt_sim shunt_sim_headers PkgConfig::rdma)
target_sources(test_device PRIVATE lab.cpp side.cpp)
