shunt_layer(runtime shunt_types fmt::fmt)
# Only its headers: runtime/linux/ofi.cpp loads libfabric when it is needed.
target_include_directories(shunt_runtime_headers SYSTEM INTERFACE ${fabric_INCLUDE_DIRS})
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(shunt_runtime OBJECT ${sources})
# Merging loads of fields that were just stored one by one defeats store forwarding.
target_compile_options(shunt_runtime PRIVATE -fno-tree-slp-vectorize )
target_link_libraries(shunt_runtime PRIVATE shunt_runtime_headers Boost::headers spdlog::spdlog
                      PkgConfig::hwloc PkgConfig::mnl PkgConfig::rdma PkgConfig::sodium Threads::Threads
                      ${CMAKE_DL_LIBS})
