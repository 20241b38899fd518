# inlay-simulate: Inlay's algorithms, runtime and policies on a StarPU built for SimGrid.
cmake_minimum_required(VERSION 3.25)
project(InlaySimulator LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH root)

find_package(PkgConfig REQUIRED)
pkg_check_modules(Needed REQUIRED IMPORTED_TARGET starpu-1.4 simgrid hwloc)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(LAPACK REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(CLI11 2 REQUIRED)

file(GLOB_RECURSE shared CONFIGURE_DEPENDS
    ${root}/algorithms/*.cpp ${root}/codelets/*.cpp ${root}/perfmodels/*.cpp ${root}/runtime/*.cpp)
list(FILTER shared EXCLUDE REGEX "/runtime/(gpu/.*|base/clock|machine/(ipc_transport|resources)|starpu/(instance|.*messages)).cpp$")
list(APPEND shared ${root}/drivers/common/analysis.cpp ${root}/drivers/common/lower_bound.cpp
    ${root}/drivers/common/machine_file.cpp)
add_executable(inlay-simulate main.cpp ${shared} clock.cpp devices.cpp handles.cpp locks.cpp platform.cpp workloads.cpp)
set_target_properties(inlay-simulate PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(inlay-simulate PRIVATE INLAY_SIMULATED)
target_compile_options(inlay-simulate PRIVATE -Wall -Wextra -Wshadow -Wno-psabi)
target_include_directories(inlay-simulate PRIVATE ${root} ${root}/include)
target_link_libraries(inlay-simulate PRIVATE MPI::MPI_CXX PkgConfig::Needed LAPACK::LAPACK fmt::fmt
    nlohmann_json::nlohmann_json CLI11::CLI11 ${CMAKE_DL_LIBS})
include(${root}/perfmodels/Shipped.cmake)
inlay_embed_models(inlay-simulate)
