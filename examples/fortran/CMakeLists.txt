cmake_minimum_required(VERSION 3.25)
project(solve_fortran LANGUAGES Fortran)

find_package(Inlay 0.1 REQUIRED)
find_package(LAPACK REQUIRED)
add_executable(solve_fortran solve.f90)
# The drop-in comes first, and LAPACK has all the other routines.
target_link_libraries(solve_fortran PRIVATE Inlay::lapack LAPACK::LAPACK)
