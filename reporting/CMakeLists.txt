# What reports are made of, for plugins and for the command line alike. It uses only the SDK.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.css page.js)
file(READ page.css PAGE_STYLE)
file(READ page.js PAGE_SCRIPT)
configure_file(page_assets.hpp.in page_assets.hpp @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(carina_reporting STATIC ${sources})
target_include_directories(carina_reporting PUBLIC ${PROJECT_SOURCE_DIR}
                           PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(carina_reporting PUBLIC Carina::sdk PRIVATE fmt::fmt)
