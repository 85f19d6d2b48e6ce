find_package(yaml-cpp REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(carina_config STATIC ${sources})
target_link_libraries(carina_config PUBLIC carina_host PRIVATE yaml-cpp)
target_compile_definitions(carina_config PUBLIC CARINA_DEFAULT_BOARD="${CARINA_DEFAULT_BOARD}")
