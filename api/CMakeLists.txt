shunt_layer(api shunt_actors_headers)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(shunt_api OBJECT ${sources})
target_include_directories(shunt_api PUBLIC include)
target_link_libraries(shunt_api PRIVATE shunt_api_headers PkgConfig::sodium ${CMAKE_DL_LIBS})
list(TRANSFORM pmix_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE pmix_headers)
set_source_files_properties(pmix.cpp PROPERTIES COMPILE_OPTIONS "${pmix_headers}")
# As in runtime/, whose code it inlines.
target_compile_options(shunt_api PRIVATE -fno-tree-slp-vectorize)

# The same objects are linked twice, and symbols.map.in divides their symbols between the two.
# libshunt exports the API. libshunt_internals exports the rest, for the simulator, the command and
# the tests. This works because the code keeps its state in objects, not in globals.
function(shunt_link_runtime name api_scope other_scope)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PRIVATE shunt_api shunt_actors shunt_runtime)
  set(map ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  configure_file(symbols.map.in ${map} @ONLY)
  set_target_properties(${name} PROPERTIES LINK_DEPENDS ${map} VERSION ${PROJECT_VERSION})
  # dlclose() must not unmap code that an endpoint's threads or the exit hook still run.
  target_link_options(${name} PRIVATE LINKER:--version-script=${map} LINKER:-Bsymbolic-functions
                      LINKER:-z,nodelete)
endfunction()

# Error codes compare by their category's address, so errors.cpp is in libshunt alone.
file(GLOB c_sources CONFIGURE_DEPENDS c/*.cpp)
set(node SHUNT_${SHUNT_ABI_VERSION})
shunt_link_runtime(shunt "global:" "local: *;" types/errors.cpp ${c_sources})
set_source_files_properties(c/errors.cpp PROPERTIES
                            COMPILE_DEFINITIONS SHUNT_VERSION="${PROJECT_VERSION}")
target_compile_options(shunt PRIVATE -fno-tree-slp-vectorize)
add_library(shunt::shunt ALIAS shunt)
set_target_properties(shunt PROPERTIES SOVERSION ${SHUNT_ABI_VERSION})
target_compile_features(shunt PUBLIC cxx_std_20)
target_include_directories(shunt PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/types>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(shunt PRIVATE shunt_api_headers)

if(SHUNT_BUILD_TOOLS)
  set(node "")
  shunt_link_runtime(shunt_internals "local:" "")
  target_link_libraries(shunt_internals PUBLIC shunt)
endif()
