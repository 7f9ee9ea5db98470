shunt_suite(report shunt::sim nlohmann_json::nlohmann_json)
add_dependencies(test_report shunt_command)
shunt_add_test(report_in_browser ${CMAKE_CURRENT_SOURCE_DIR}/in_browser.sh
               $<TARGET_FILE:test_report>)
