# find_package(Carina) gives the program Carina::carina and carina_add_model(), also in a cross
# build. For plugins, it gives Carina::sdk and carina_add_plugin().
include(${CMAKE_CURRENT_LIST_DIR}/CarinaTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/CarinaModel.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/CarinaPlugin.cmake)
