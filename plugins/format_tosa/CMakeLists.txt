find_package(FlatBuffers REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/tosa_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums -o ${generated} tosa.fbs
  DEPENDS tosa.fbs
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
carina_add_shipped_plugin(format_tosa ${sources} ${generated}/tosa_generated.h)
target_include_directories(format_tosa SYSTEM PRIVATE ${generated})
target_link_libraries(format_tosa PRIVATE carina_graph carina_integers flatbuffers::flatbuffers)
