# libfabric loads any library under FI_PROVIDER_PATH whose name ends in `fi.so`.
shunt_layer(provider)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(shunt_provider MODULE ${sources})
set_target_properties(shunt_provider PROPERTIES OUTPUT_NAME shunt-fi CXX_VISIBILITY_PRESET hidden
                      INSTALL_RPATH "$ORIGIN/..")
target_compile_definitions(shunt_provider PRIVATE SHUNT_MAJOR=${PROJECT_VERSION_MAJOR}
                           SHUNT_MINOR=${PROJECT_VERSION_MINOR})
target_compile_options(shunt_provider PRIVATE -fno-plt -fno-tree-slp-vectorize)
target_link_libraries(shunt_provider PRIVATE shunt shunt_provider_headers PkgConfig::fabric)
# libfabric unloads its providers at exit, even under the threads of an endpoint that is still open.
target_link_options(shunt_provider PRIVATE LINKER:-z,nodelete)
install(TARGETS shunt_provider LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/libfabric)
