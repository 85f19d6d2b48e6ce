file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(ethos_u55_u65 STATIC ${sources})
target_link_libraries(ethos_u55_u65 PUBLIC ethos_u)

# Putting weights in their places is several times faster when vectorised.
set_source_files_properties(decoder/filter.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
