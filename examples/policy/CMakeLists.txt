cmake_minimum_required(VERSION 3.25)
project(EarliestFinish LANGUAGES CXX)

find_package(Inlay REQUIRED)
add_library(earliest_finish MODULE earliest_finish.cpp)
# A policy needs only the header.
target_include_directories(earliest_finish PRIVATE $<TARGET_PROPERTY:Inlay::inlay,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_features(earliest_finish PRIVATE cxx_std_20)
