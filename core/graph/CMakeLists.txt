file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(carina_graph STATIC ${sources})
target_include_directories(carina_graph PUBLIC ..)
target_link_libraries(carina_graph PUBLIC carina_sdk PRIVATE fmt::fmt)
