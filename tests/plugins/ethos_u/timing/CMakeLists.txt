carina_add_tests(timing_tests ethos_u)
target_sources(timing_tests PRIVATE ${PROJECT_SOURCE_DIR}/plugins/ethos_u55/accelerators.cpp)
