cmake_minimum_required(VERSION 3.25)
project(Cholesky LANGUAGES C CXX)

find_package(Inlay REQUIRED)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(LAPACK REQUIRED)
add_executable(cholesky cholesky.cpp)
target_link_libraries(cholesky PRIVATE Inlay::inlay MPI::MPI_CXX LAPACK::LAPACK)
