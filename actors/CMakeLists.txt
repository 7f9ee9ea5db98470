shunt_layer(actors shunt_runtime_headers)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(shunt_actors OBJECT ${sources})
target_link_libraries(shunt_actors PRIVATE shunt_actors_headers ${SHUNT_CAF_LIBRARY}
                      PkgConfig::rdma PkgConfig::sodium)
