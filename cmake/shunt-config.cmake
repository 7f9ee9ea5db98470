# Gives shunt::shunt and shunt::sim. Their headers need only the standard library.
include(${CMAKE_CURRENT_LIST_DIR}/shunt-targets.cmake)
