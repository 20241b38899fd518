cmake_minimum_required(VERSION 3.25)
project(solve_cuda LANGUAGES CXX)

find_package(Inlay 0.1 REQUIRED)
find_package(CUDAToolkit REQUIRED)
add_executable(solve_cuda solve.cpp)
target_link_libraries(solve_cuda PRIVATE Inlay::inlay CUDA::cudart)
