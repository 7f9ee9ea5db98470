shunt_layer(api shunt_actors_headers)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(shunt SHARED ${sources})
add_library(shunt::shunt ALIAS shunt)
set_target_properties(shunt PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(shunt PUBLIC cxx_std_20)
target_include_directories(shunt PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/types>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(shunt PRIVATE shunt_api_headers shunt_runtime shunt_actors PkgConfig::sodium)
target_compile_options(shunt PRIVATE -fno-tree-slp-vectorize)  # As in runtime/, whose code it inlines.
target_link_options(shunt PRIVATE LINKER:-Bsymbolic-functions)
