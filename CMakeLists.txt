cmake_minimum_required(VERSION 3.25)
file(STRINGS include/inlay/version.h version REGEX "^#define INLAY_VERSION ")
string(REGEX MATCH "[0-9.]+" version ${version})
project(Inlay VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "A task-graph runtime for dense linear algebra")

set(INLAY_CUDA AUTO CACHE STRING "Build the CUDA bodies: AUTO, ON, OFF, or STAND_IN for tests without them")
set(INLAY_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined")
option(INLAY_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(INLAY_PYTHON "Build the Python module" OFF)
option(INLAY_BUILD_STARPU "Build StarPU in the build tree, if none is found" OFF)
option(INLAY_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(cmake/Dependencies.cmake)
include(cmake/CompilerFlags.cmake)

add_library(inlay SHARED)
add_library(Inlay::inlay ALIAS inlay)
set_target_properties(inlay PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1)
include(GNUInstallDirs)
target_include_directories(inlay PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(inlay PUBLIC cxx_std_20)

# What code needs to see the library's own layers, as the drivers and tests do.
add_library(inlay_internals INTERFACE)
target_include_directories(inlay_internals INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(inlay_internals INTERFACE fmt::fmt nlohmann_json::nlohmann_json
                      Threads::Threads MPI::MPI_CXX inlay_blas)
if(INLAY_WITH_CUDA)
    target_compile_definitions(inlay_internals INTERFACE INLAY_WITH_CUDA)
    target_link_libraries(inlay_internals INTERFACE CUDA::cudart CUDA::cublas)
endif()
target_link_libraries(inlay PRIVATE inlay_internals PkgConfig::StarPU PkgConfig::Hwloc ${CMAKE_DL_LIBS})
# Some linkers, such as conda's, do not follow a library's own run path.
target_link_options(inlay INTERFACE $<BUILD_INTERFACE:LINKER:-rpath-link,${StarPU_LIBDIR}>)

# A part of libinlay. Its files are compiled together, so that they read their headers once.
function(inlay_part name)
    add_library(${name} OBJECT ${ARGN})
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD_BATCH_SIZE 0)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(${name} PRIVATE inlay_internals)
    target_sources(inlay PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

foreach(layer perfmodels runtime codelets algorithms interfaces interfaces/drop_in drivers)
    add_subdirectory(${layer})
endforeach()
include(cmake/Install.cmake)
if(INLAY_PYTHON)
    add_subdirectory(interfaces/python)
endif()
if(INLAY_TESTS)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(tests/embedding)
    add_subdirectory(tests/machine)
endif()
