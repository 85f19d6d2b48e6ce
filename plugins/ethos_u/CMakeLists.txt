# What an outside encoder needs. It is installed, and so is as much a promise as the SDK is.
add_library(carina_ethos_u STATIC runtime/model_builder.cpp)
add_library(Carina::ethos_u ALIAS carina_ethos_u)
target_include_directories(carina_ethos_u PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(carina_ethos_u PUBLIC Carina::sdk)
set_target_properties(carina_ethos_u PROPERTIES EXPORT_NAME ethos_u)
install(TARGETS carina_ethos_u EXPORT CarinaTargets ARCHIVE DESTINATION lib)
install(DIRECTORY include/carina DESTINATION include)

# All that the Ethos-U chips share.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "model_builder.cpp$")
add_library(ethos_u STATIC ${sources})
target_include_directories(ethos_u PUBLIC ${PROJECT_SOURCE_DIR}/plugins)
target_link_libraries(ethos_u PUBLIC Carina::ethos_u carina_integers fmt::fmt)

# The simulator's inner loops are several times faster when vectorised.
set_source_files_properties(instruments/weighted_sums.cpp instruments/memory.cpp instruments/filter.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
