cmake_minimum_required(VERSION 3.25)
project(EveryKind LANGUAGES CXX)

find_package(Carina 0.1.0 REQUIRED)
carina_add_plugin(every_kind every_kind.cpp)
get_target_property(program Carina::carina LOCATION)
cmake_path(GET program PARENT_PATH bin)
target_compile_definitions(every_kind PRIVATE SHIPPED_CHIP="${bin}/../lib/carina/libethos_u55.so")
