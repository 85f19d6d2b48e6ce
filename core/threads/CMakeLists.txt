find_package(TBB REQUIRED)

add_library(carina_threads STATIC threads.cpp)
target_include_directories(carina_threads PUBLIC ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(carina_threads PRIVATE TBB::tbb)
if(CARINA_SANITIZE STREQUAL thread)
  # oneTBB's templates share their tasks with its library, which is not instrumented.
  target_compile_options(carina_threads PRIVATE -fno-sanitize=thread)
  target_compile_definitions(carina_threads PRIVATE CARINA_THREAD_SANITIZER)
endif()
