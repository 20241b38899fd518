cmake_minimum_required(VERSION 3.25)
project(solve_mpi LANGUAGES CXX)

find_package(Inlay 0.1 REQUIRED)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED)
add_executable(solve_mpi solve.cpp)
target_link_libraries(solve_mpi PRIVATE Inlay::inlay MPI::MPI_CXX)
