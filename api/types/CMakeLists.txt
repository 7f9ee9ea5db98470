# The plain public types, which every layer may include.
add_library(shunt_types INTERFACE)
target_include_directories(shunt_types INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
