find_library(INIH_LIBRARY NAMES libinih.a inih REQUIRED)

# It adds commands and flags to the program. An object library keeps their registrations.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(carina_compat OBJECT ${sources})
target_link_libraries(carina_compat PUBLIC carina_reporting carina_study ${INIH_LIBRARY})
set_source_files_properties(vela_command.cpp PROPERTIES COMPILE_DEFINITIONS
                            CARINA_VERSION="${PROJECT_VERSION}")
target_link_libraries(carina PRIVATE carina_compat)

file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK carina ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/carina-vela SYMBOLIC)
if(NOT SKBUILD) # A wheel holds no links; it has an entry script instead.
  install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/carina-vela DESTINATION bin)
endif()
