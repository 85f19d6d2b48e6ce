find_library(INIH_LIBRARY NAMES libinih.a inih REQUIRED)

add_library(carina_vela_config STATIC ini_file.cpp reference_systems.cpp vela_config.cpp)
target_include_directories(carina_vela_config PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(carina_vela_config PUBLIC Carina::sdk PRIVATE carina_host ${INIH_LIBRARY})

# `carina vela` and `carina boards import`. An object library keeps their registrations.
add_library(carina_compat OBJECT board_file.cpp import_command.cpp vela_command.cpp vela_csv.cpp
                                 vela_figures.cpp vela_flags.cpp vela_printout.cpp)
target_link_libraries(carina_compat PUBLIC carina_pipeline carina_reporting carina_vela_config)
set_source_files_properties(vela_command.cpp PROPERTIES COMPILE_DEFINITIONS
                            CARINA_VERSION="${PROJECT_VERSION}")
target_link_libraries(carina PRIVATE carina_compat)

file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK carina ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/carina-vela SYMBOLIC)
if(NOT SKBUILD) # A wheel holds no links; it has an entry script instead.
  install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/carina-vela DESTINATION bin)
endif()
