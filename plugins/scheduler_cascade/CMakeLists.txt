file(GLOB sources CONFIGURE_DEPENDS *.cpp)
carina_add_shipped_plugin(scheduler_cascade ${sources})
target_link_libraries(scheduler_cascade PRIVATE carina_layer_by_layer)
