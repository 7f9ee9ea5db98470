# Gives shunt::shunt, shunt::sim and shunt::command. The headers need only the standard library.
include(${CMAKE_CURRENT_LIST_DIR}/shunt-targets.cmake)
