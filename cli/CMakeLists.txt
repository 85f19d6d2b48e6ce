find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# Each file in commands/ adds its command. An object library keeps their registrations.
file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp)
list(FILTER sources EXCLUDE REGEX /main\\.cpp$)
add_library(carina_commands OBJECT ${sources})
target_link_libraries(carina_commands PUBLIC carina_pipeline carina_study carina_threads
                      PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(program.cpp PROPERTIES COMPILE_DEFINITIONS
                            CARINA_VERSION="${PROJECT_VERSION}")

add_executable(carina main.cpp)
target_link_libraries(carina PRIVATE carina_commands)
