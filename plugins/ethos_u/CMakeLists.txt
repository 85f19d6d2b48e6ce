file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(ethos_u STATIC ${sources})
target_include_directories(ethos_u PUBLIC ${PROJECT_SOURCE_DIR}/plugins)
target_link_libraries(ethos_u PUBLIC Carina::sdk fmt::fmt)
