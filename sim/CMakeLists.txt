shunt_layer(sim shunt_api_headers)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(shunt_sim SHARED ${sources})
add_library(shunt::sim ALIAS shunt_sim)
set_target_properties(shunt_sim PROPERTIES EXPORT_NAME sim VERSION ${PROJECT_VERSION}
                      SOVERSION ${SHUNT_ABI_VERSION})
target_include_directories(shunt_sim PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(shunt_sim PUBLIC shunt PRIVATE shunt_internals
                      PRIVATE shunt_sim_headers Boost::context PkgConfig::rdma
                      tomlplusplus::tomlplusplus)
