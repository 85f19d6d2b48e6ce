find_library(INIH_LIBRARY NAMES libinih.a inih REQUIRED)

add_library(carina_vela_config STATIC ini_file.cpp reference_systems.cpp vela_config.cpp)
target_include_directories(carina_vela_config PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(carina_vela_config PUBLIC Carina::sdk PRIVATE fmt::fmt ${INIH_LIBRARY})
