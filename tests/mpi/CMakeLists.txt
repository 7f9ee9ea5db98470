# Unmodified MPI programs on Debian's Open MPI, over the provider.
foreach(case hpcc netpipe semantics rail_cut launcher)
  shunt_add_test(mpi_${case} ${CMAKE_CURRENT_SOURCE_DIR}/${case}.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
set_tests_properties(mpi_launcher PROPERTIES RESOURCE_LOCK install)  # As in tests/packaging.
