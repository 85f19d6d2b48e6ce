cmake_minimum_required(VERSION 3.25)
project(CustomEncoder LANGUAGES CXX)

find_package(Carina 0.1 REQUIRED)
carina_add_plugin(custom_encoder encoder.cpp job.cpp)
target_link_libraries(custom_encoder PRIVATE Carina::ethos_u)
