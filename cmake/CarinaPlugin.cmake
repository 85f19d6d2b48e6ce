# carina_add_plugin(NAME SOURCE...) builds libNAME.so against the SDK.
function(carina_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE Carina::sdk)
  if(NOT CARINA_SANITIZE) # A sanitizer's library is in the program alone.
    target_link_options(${name} PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()
