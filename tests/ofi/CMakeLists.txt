shunt_suite(ofi shunt_sim shunt_sim_headers)

# Against the real library, between test hosts.
add_executable(ofi_rank rank.cpp)
target_link_libraries(ofi_rank PRIVATE shunt shunt_tests_headers)
foreach(case conformance soak other_providers cut black_hole guest unloaded wrong_provider)
  shunt_add_test(ofi_${case} ${CMAKE_CURRENT_SOURCE_DIR}/library.sh
                 ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${case})
endforeach()
