function(packaging_test name)
  shunt_add_test(packaging_${name} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh
                 ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${ARGN})
endfunction()

if(SHUNT_SANITIZE)
  set(sanitize -fsanitize=${SHUNT_SANITIZE})
endif()
packaging_test(exports ${SHUNT_ABI_VERSION})
packaging_test(manual ${PROJECT_VERSION})
packaging_test(install ${CMAKE_CXX_COMPILER} ${sanitize})
packaging_test(deb)
packaging_test(embed)
# Both write the build's manual page and its list of installed files.
set_tests_properties(packaging_install packaging_deb PROPERTIES RESOURCE_LOCK install)
