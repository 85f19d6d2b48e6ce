# What the passes and the lowering both know of the operators on bare integers.
add_library(carina_integers STATIC integers.cpp)
target_include_directories(carina_integers PUBLIC ${PROJECT_SOURCE_DIR}/plugins)
target_link_libraries(carina_integers PUBLIC Carina::sdk)
