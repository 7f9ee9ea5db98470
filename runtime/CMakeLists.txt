shunt_layer(runtime shunt_types fmt::fmt)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(shunt_runtime OBJECT ${sources})
target_link_libraries(shunt_runtime PRIVATE shunt_runtime_headers Boost::headers spdlog::spdlog
                      PkgConfig::hwloc PkgConfig::mnl PkgConfig::sodium Threads::Threads)
