# Real sockets between test hosts. Each case is a test of its own, in namespaces of its own.
set(bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

foreach(case "cut eth0" "cut eth1" "black-hole eth0" "black-hole eth1" "one-way eth0" "reset eth0"
             "reset eth1" "flap eth0" "flap eth1" "outage eth0")
  string(REPLACE " " ";" words ${case})
  string(REPLACE " " "_" name ${case})
  shunt_add_test(lab_fault_${name} ${CMAKE_CURRENT_SOURCE_DIR}/faults.sh ${bin} ${words})
endforeach()

foreach(case container_bridge one_pair_without_path ipv6_only link_local_only mixed_families
             name_is_loopback four_ports one_side_refuses one_side_drops unequal_rails
             different_options mtu_black_hole unreachable_peer)
  shunt_add_test(lab_route_${case} ${CMAKE_CURRENT_SOURCE_DIR}/routes.sh ${bin} ${case})
endforeach()

add_executable(computing_sender computing_sender.cpp)
target_link_libraries(computing_sender PRIVATE shunt)
shunt_add_test(lab_computing_sender ${CMAKE_CURRENT_SOURCE_DIR}/computing_sender.sh ${bin})
