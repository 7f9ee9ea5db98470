shunt_suite(provider PkgConfig::fabric)
target_compile_definitions(test_provider PRIVATE SHUNT_LIB_DIR="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
add_dependencies(test_provider shunt_provider)
