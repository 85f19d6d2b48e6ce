find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# Each file in commands/ adds its command to the program.
file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp)
add_executable(carina ${sources})
target_link_libraries(carina PRIVATE carina_pipeline carina_study carina_threads CLI11::CLI11
                      nlohmann_json::nlohmann_json)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS CARINA_VERSION="${PROJECT_VERSION}")
