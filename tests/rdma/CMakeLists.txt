# Not in a namespace of its own: the guests have no way out, and the first run asks apt for a kernel.
if(SHUNT_SANITIZE)
  add_test(NAME soft-roce COMMAND sh -c
           "echo 'skipped: sanitized programs are too slow for the emulated guests' >&2; exit 77")
else()
  add_test(NAME soft-roce COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
set_tests_properties(soft-roce PROPERTIES RUN_SERIAL ON TIMEOUT 1800 SKIP_RETURN_CODE 77)
