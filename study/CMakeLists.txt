find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(carina_study STATIC ${sources})
target_link_libraries(carina_study PUBLIC carina_pipeline
                      PRIVATE carina_reporting nlohmann_json::nlohmann_json carina_threads)
