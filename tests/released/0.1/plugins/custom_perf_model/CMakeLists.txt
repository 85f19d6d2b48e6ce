cmake_minimum_required(VERSION 3.25)
project(CustomPerfModel LANGUAGES CXX)

find_package(Carina 0.1 REQUIRED)
carina_add_plugin(custom_perf_model model.cpp)
