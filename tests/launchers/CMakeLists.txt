pkg_check_modules(mpi REQUIRED IMPORTED_TARGET ompi-c)

add_executable(launched_rank rank.cpp)
target_link_libraries(launched_rank PRIVATE shunt shunt_tests_headers)
add_executable(launched_mpi_rank mpi_rank.cpp)
target_compile_definitions(launched_mpi_rank PRIVATE OMPI_SKIP_MPICXX)
target_link_libraries(launched_mpi_rank PRIVATE shunt shunt_tests_headers PkgConfig::mpi)

shunt_suite(launchers)
add_dependencies(test_launchers launched_rank launched_mpi_rank example_ring)

foreach(case one_host two_hosts)
  shunt_add_test(launchers_mpirun_${case} ${CMAKE_CURRENT_SOURCE_DIR}/mpirun.sh
                 ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${case})
endforeach()
shunt_add_test(launchers_slurm ${CMAKE_CURRENT_SOURCE_DIR}/slurm.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
