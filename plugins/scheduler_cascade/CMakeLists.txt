file(GLOB sources CONFIGURE_DEPENDS *.cpp)
carina_add_shipped_plugin(scheduler_cascade ${sources})
