file(GLOB sources CONFIGURE_DEPENDS *.cpp)
carina_add_shipped_plugin(ethos_u_firmware ${sources})
target_link_libraries(ethos_u_firmware PRIVATE carina_reporting)
target_include_directories(ethos_u_firmware PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
