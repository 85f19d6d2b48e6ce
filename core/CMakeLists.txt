file(GLOB sdk_sources CONFIGURE_DEPENDS sdk/*.cpp)
add_library(carina_sdk STATIC ${sdk_sources})
add_library(Carina::sdk ALIAS carina_sdk)
target_include_directories(carina_sdk PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(carina_sdk PUBLIC cxx_std_20)
if(CARINA_SANITIZE) # So that plugins link against an installation of such a build.
  target_link_options(carina_sdk INTERFACE -fsanitize=${CARINA_SANITIZE})
endif()

# Each other folder is a library, included as "folder/file.hpp".
file(GLOB part_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS part_lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
