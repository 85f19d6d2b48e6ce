# find_package(Carina) gives Carina::sdk, the program Carina::carina, and carina_add_plugin().
include(${CMAKE_CURRENT_LIST_DIR}/CarinaTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/CarinaPlugin.cmake)
