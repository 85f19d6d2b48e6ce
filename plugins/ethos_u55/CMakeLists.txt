carina_add_shipped_plugin(ethos_u55 accelerators.cpp plugin.cpp)
target_link_libraries(ethos_u55 PRIVATE ethos_u)
