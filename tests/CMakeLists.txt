find_package(Catch2 2 REQUIRED)
shunt_layer(tests shunt_api_headers)

# Unoptimised tests build in half the time, and the code under test is optimised all the same.
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(shunt_test_support STATIC ${support})
target_link_libraries(shunt_test_support PUBLIC shunt_internals shunt_tests_headers Catch2::Catch2)
target_compile_definitions(shunt_test_support PUBLIC
  SHUNT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" SHUNT_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

# Each test runs in a network namespace that holds only loopback.
function(shunt_add_test name)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/scripts/lab/isolated ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
endfunction()

# shunt_suite(NAME LIBRARIES...) makes the Catch2 program test_NAME from this folder's *_test.cpp.
function(shunt_suite name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE shunt_test_support ${ARGN})
  shunt_add_test(${name} $<TARGET_FILE:test_${name}>)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
