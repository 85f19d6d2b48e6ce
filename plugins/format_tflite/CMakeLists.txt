find_package(FlatBuffers REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(headers ${generated}/model_generated.h ${generated}/options_generated.h
            ${generated}/model_bfbs_generated.h)
add_custom_command(
  OUTPUT ${headers}
  COMMAND flatbuffers::flatc --cpp --scoped-enums --bfbs-gen-embed -o ${generated} model.fbs options.fbs
  DEPENDS model.fbs options.fbs
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

file(GLOB sources CONFIGURE_DEPENDS *.cpp micro/*.cpp)
list(FILTER sources EXCLUDE REGEX "plugin.cpp$")
add_library(carina_tflite STATIC ${sources} ${headers})
target_include_directories(carina_tflite PUBLIC ..)
target_include_directories(carina_tflite SYSTEM PRIVATE ${generated})
target_link_libraries(carina_tflite PUBLIC carina_graph PRIVATE flatbuffers::flatbuffers_shared fmt::fmt)

carina_add_shipped_plugin(format_tflite plugin.cpp)
target_link_libraries(format_tflite PRIVATE carina_tflite)
