# A library of its own, so that tests and fuzzers can link it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/plugin.cpp$")
add_library(ethos_u85_parts STATIC ${sources})
target_link_libraries(ethos_u85_parts PUBLIC ethos_u)

carina_add_shipped_plugin(ethos_u85 plugin.cpp)
target_link_libraries(ethos_u85 PRIVATE ethos_u85_parts)
