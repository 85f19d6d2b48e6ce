file(GLOB sources CONFIGURE_DEPENDS *.cpp)
carina_add_shipped_plugin(graph_passes ${sources})
target_link_libraries(graph_passes PRIVATE carina_integers)
