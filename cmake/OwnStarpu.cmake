# Builds the pinned StarPU, on the MPI and the CUDA toolkit that were found.
set(own_starpu ${PROJECT_BINARY_DIR}/.deps/starpu)
if(NOT EXISTS ${own_starpu}/lib/pkgconfig/${starpu_module}.pc)
    set(path $ENV{PATH})
    set(environment "")
    if(CUDAToolkit_FOUND)
        string(PREPEND path ${CUDAToolkit_BIN_DIR}:)
    else()
        list(APPEND environment CUDA_HOME=none)
    endif()
    if(INLAY_WITH_MPI)
        cmake_path(GET MPI_CXX_COMPILER PARENT_PATH mpi_programs)
        string(PREPEND path ${mpi_programs}:)
    else()
        list(APPEND environment MPI_HOME=none)
    endif()
    execute_process(
        COMMAND ${CMAKE_COMMAND} -E env "PATH=${path}" ${environment}
                bash ${PROJECT_SOURCE_DIR}/scripts/build-starpu ${own_starpu}
        COMMAND_ERROR_IS_FATAL ANY)
endif()
list(PREPEND CMAKE_PREFIX_PATH ${own_starpu})
if(CMAKE_FIND_ROOT_PATH)  # a cross build, or conda's, looks only under those
    list(APPEND CMAKE_FIND_ROOT_PATH ${own_starpu})
endif()
pkg_check_modules(StarPU REQUIRED QUIET IMPORTED_TARGET ${starpu_module})
