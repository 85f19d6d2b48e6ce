find_package(spdlog REQUIRED)

add_library(carina_host STATIC catalogue.cpp files.cpp loader.cpp log.cpp names.cpp system.cpp)
target_include_directories(carina_host PUBLIC ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(carina_host PUBLIC Carina::sdk fmt::fmt
                      PRIVATE spdlog::spdlog ${CMAKE_DL_LIBS})

add_executable(carina_indexer indexer.cpp)
target_link_libraries(carina_indexer PRIVATE carina_host)
set_target_properties(carina_indexer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
