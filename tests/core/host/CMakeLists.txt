# Plugins that go wrong in every way, for tests/e2e/test_plugins.py. They see only the SDK.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/faulty)
add_compile_options(-O0)

carina_add_plugin(faulty_components components.cpp nonsense.cpp)
carina_add_plugin(faulty_chip chip.cpp)
target_compile_definitions(faulty_chip PRIVATE SHIPPED_CHIP="$<TARGET_FILE:ethos_u55>")
foreach(fault foreign stale other_library incomplete throwing)
  carina_add_plugin(faulty_${fault} descriptor.cpp)
  string(TOUPPER ${fault} macro)
  target_compile_definitions(faulty_${fault} PRIVATE ${macro})
endforeach()
