find_package(GTest REQUIRED)

# carina_add_tests(NAME LIBRARY...) makes one test program of the folder's *.cpp files.
function(carina_add_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

file(GLOB test_lists CONFIGURE_DEPENDS */CMakeLists.txt core/*/CMakeLists.txt
     plugins/*/CMakeLists.txt plugins/*/*/CMakeLists.txt)
foreach(list IN LISTS test_lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
