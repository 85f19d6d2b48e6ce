# A plugin that comes with Carina: it lies where the host looks, and is in the index.
function(carina_add_shipped_plugin name)
  carina_add_plugin(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE fmt::fmt)
  target_compile_definitions(${name} PRIVATE CARINA_VERSION="${PROJECT_VERSION}")
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/carina)
  set_property(GLOBAL APPEND PROPERTY CARINA_SHIPPED_PLUGINS ${name})
endfunction()
