shunt_add_test(packaging_exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh
               ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${SHUNT_ABI_VERSION})
