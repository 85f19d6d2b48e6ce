file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(ethos_u STATIC ${sources})
target_include_directories(ethos_u PUBLIC ${PROJECT_SOURCE_DIR}/plugins)
target_link_libraries(ethos_u PUBLIC Carina::sdk fmt::fmt)

# The simulator's inner loops are several times faster when vectorised.
set_source_files_properties(simulator/convolution.cpp simulator/memory.cpp decoder/filter.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
