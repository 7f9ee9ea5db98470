# Each NAME.cpp here becomes the program example_NAME. Examples see only the public API.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE shunt::shunt)
endforeach()

enable_language(C)
add_executable(example_c_ring c_ring.c)
set_target_properties(example_c_ring PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(example_c_ring PRIVATE shunt::shunt)
