# The cases see only the public API, so they run on threads here and on fibres in a simulation.
add_library(shunt_conformance STATIC collectives.cpp matching.cpp payloads.cpp requests.cpp)
target_link_libraries(shunt_conformance PUBLIC shunt shunt_tests_headers)

shunt_layer(examples)
shunt_suite(conformance shunt_conformance shunt_examples_headers)
