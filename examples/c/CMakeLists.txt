cmake_minimum_required(VERSION 3.25)
project(solve_c LANGUAGES C)

find_package(Inlay 0.1 REQUIRED)
add_executable(solve_c solve.c)
set_target_properties(solve_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(solve_c PRIVATE Inlay::inlay)
