file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(carina_plan STATIC ${sources})
target_include_directories(carina_plan PUBLIC ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(carina_plan PUBLIC Carina::sdk PRIVATE carina_reporting fmt::fmt carina_threads)
