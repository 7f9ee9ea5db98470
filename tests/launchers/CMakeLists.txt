add_executable(launched_rank rank.cpp)
target_link_libraries(launched_rank PRIVATE shunt shunt_tests_headers)

shunt_suite(launchers)
add_dependencies(test_launchers launched_rank example_ring)

# Only `scripts/setup test` installs MPI, and a build without it must still configure.
pkg_check_modules(mpi IMPORTED_TARGET ompi-c)
if(mpi_FOUND)
  add_executable(launched_mpi_rank mpi_rank.cpp)
  target_compile_definitions(launched_mpi_rank PRIVATE OMPI_SKIP_MPICXX)
  target_link_libraries(launched_mpi_rank PRIVATE shunt shunt_tests_headers PkgConfig::mpi)
  add_dependencies(test_launchers launched_mpi_rank)
endif()

foreach(case one_host two_hosts)
  shunt_add_test(launchers_mpirun_${case} ${CMAKE_CURRENT_SOURCE_DIR}/mpirun.sh
                 ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${case})
endforeach()
shunt_add_test(launchers_slurm ${CMAKE_CURRENT_SOURCE_DIR}/slurm.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
