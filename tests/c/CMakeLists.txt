# The tests fill in options as C does, by naming only some fields.
add_compile_options(-Wno-missing-field-initializers)

shunt_suite(c)
target_compile_definitions(test_c PRIVATE SHUNT_VERSION="${PROJECT_VERSION}")
add_executable(c_collectives collectives.cpp)
target_link_libraries(c_collectives PRIVATE shunt)
add_dependencies(test_c c_collectives example_c_ring shunt_command)

# Built with the tests so that it keeps compiling.
add_executable(bench_c_api ${PROJECT_SOURCE_DIR}/bench/c_api.cpp)
target_compile_options(bench_c_api PRIVATE -O2)
target_link_libraries(bench_c_api PRIVATE shunt)
