# shunt_layer(NAME) gives the target shunt_NAME_headers, through which "NAME/..." can be included.
# Its include directory holds only a link to that layer, so a layer sees no headers but those of
# the layers that it links.
function(shunt_layer name)
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${root}/${name} SYMBOLIC)
  add_library(shunt_${name}_headers INTERFACE)
  target_include_directories(shunt_${name}_headers INTERFACE ${root})
  target_link_libraries(shunt_${name}_headers INTERFACE ${ARGN})
endfunction()
