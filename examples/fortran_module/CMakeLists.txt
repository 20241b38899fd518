cmake_minimum_required(VERSION 3.25)
project(solve_module LANGUAGES Fortran)

find_package(Inlay 0.2 REQUIRED)
add_executable(solve_module solve.f90)
target_link_libraries(solve_module PRIVATE Inlay::fortran)
