find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(carina_pipeline STATIC ${sources})
target_link_libraries(carina_pipeline PUBLIC carina_config carina_graph carina_plan carina_reporting
                      PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
