# Driven by bench/weights.py, and through it by tests/e2e/test_weight_stream.py.
add_executable(pack_weights pack_weights.cpp)
target_link_libraries(pack_weights PRIVATE both_chips)
set_target_properties(pack_weights PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
