# `shunt status` on real processes that hang in each way. Each case is a test of its own.
add_executable(hanging_rank hanging_rank.cpp)
target_link_libraries(hanging_rank PRIVATE shunt)

foreach(case asleep spinning computing callback reducer stopped joining crowded two_endpoints
             strangers cut_rail bad_usage)
  shunt_add_test(status_${case} ${CMAKE_CURRENT_SOURCE_DIR}/status.sh
                 ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${case})
endforeach()
