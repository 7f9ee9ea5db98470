# The short forms of the long runs. docs/reliability.md tells how to run them in full.
add_executable(endurance endurance.cpp)
target_link_libraries(endurance PRIVATE shunt Threads::Threads)
target_compile_options(endurance PRIVATE -O2)

set(run ${CMAKE_CURRENT_SOURCE_DIR})
shunt_add_test(endurance_cycles ${run}/cycles ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} 700)
shunt_add_test(endurance_soak ${run}/soak ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} 10 1)
shunt_add_test(endurance_first_contact ${run}/cut_at_first_contact.sh
               ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
