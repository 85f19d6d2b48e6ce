carina_add_shipped_plugin(ethos_u65 accelerators.cpp plugin.cpp)
target_link_libraries(ethos_u65 PRIVATE ethos_u)
