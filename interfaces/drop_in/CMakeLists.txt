# Loading libinlay costs time and memory, so the drop-ins are thin, and load this on demand.
inlay_program_part(inlay_backend_code backend/backend.cpp backend/execute.cpp backend/hand_over.cpp)
add_library(inlay_backend MODULE)
target_link_libraries(inlay_backend PRIVATE inlay_backend_code inlay)
target_link_options(inlay_backend PRIVATE LINKER:--as-needed LINKER:-z,nodelete)  # as for libinlay
set(backend_file drop-in-${PROJECT_VERSION})
set_target_properties(inlay_backend PROPERTIES
    PREFIX "" OUTPUT_NAME ${backend_file}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/inlay)

# A preloaded drop-in would bring the system's C++ library, ahead of a newer one that the program
# has, as in a conda environment. Some systems pack the static one apart.
include(CheckLinkerFlag)
set(own_runtime -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL)
check_linker_flag(CXX "${own_runtime}" INLAY_HAS_STATIC_RUNTIME)

# The arguments after `title` are libraries to hand calls to, should the application have loaded none.
function(inlay_drop_in name title)
    set(target inlay_${name})
    add_library(${target} SHARED common/counts.cpp common/interception.cpp common/next_library.cpp
        common/settings.cpp common/workspaces.cpp ${name}/caller.cpp ${name}/symbols.cpp
        ${PROJECT_SOURCE_DIR}/runtime/base/clock.cpp)
    add_library(Inlay::${name} ALIAS ${target})
    add_dependencies(${target} inlay_backend)
    set_target_properties(${target} PROPERTIES
        EXPORT_NAME ${name} VERSION ${PROJECT_VERSION} SOVERSION 0 CXX_VISIBILITY_PRESET hidden
        UNITY_BUILD_BATCH_SIZE 0)
    list(FILTER ARGN INCLUDE REGEX "\\.so")
    list(REMOVE_DUPLICATES ARGN)
    list(JOIN ARGN "\",\"" fallbacks)
    target_compile_definitions(${target} PRIVATE
        INLAY_BACKEND_FILE="${backend_file}.so" INLAY_LIBRARY_NAME="${title}"
        INLAY_FALLBACK_LIBRARIES="${fallbacks}" INLAY_DRIVES_GPUS=$<BOOL:${INLAY_WITH_CUDA}>)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
    # The routines' descriptions include fmt's header, but no call of it is linked.
    target_include_directories(${target} SYSTEM PRIVATE $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
    target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)
    target_link_options(${target} PRIVATE
        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/common/exports.map LINKER:-z,nodelete)
    if(INLAY_HAS_STATIC_RUNTIME AND NOT INLAY_SANITIZE)
        target_link_options(${target} PRIVATE ${own_runtime})
    endif()
endfunction()

inlay_drop_in(lapack "BLAS and LAPACK" ${LAPACK_LIBRARIES} liblapack.so.3)
target_sources(inlay_lapack PRIVATE lapack/missed.cpp lapack/svd_workspace.cpp)
if(NOT INLAY_WITH_MPI)
    return()
endif()

# The name that the build found may be only in the -dev package.
if(SCALAPACK_LIBRARY)
    file(REAL_PATH ${SCALAPACK_LIBRARY} scalapack_file)
endif()
inlay_drop_in(scalapack ScaLAPACK ${SCALAPACK_LIBRARY} ${scalapack_file} libscalapack.so)
target_sources(inlay_scalapack PRIVATE scalapack/descriptor.cpp scalapack/eigen.cpp scalapack/svd.cpp
    scalapack/application_mpi.cpp)

# It has MPI's header and the names of its libraries, and must not link them.
foreach(library ${MPI_CXX_LIBRARIES})
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers ERROR_QUIET)
    if(headers MATCHES "SONAME +([^\n]+)")
        list(APPEND mpi_names ${CMAKE_MATCH_1})
    endif()
endforeach()
list(JOIN mpi_names "\",\"" mpi_names)
target_compile_definitions(inlay_scalapack PRIVATE INLAY_MPI_LIBRARIES="${mpi_names}"
    $<TARGET_PROPERTY:MPI::MPI_CXX,INTERFACE_COMPILE_DEFINITIONS>)
target_include_directories(inlay_scalapack SYSTEM PRIVATE
    $<TARGET_PROPERTY:MPI::MPI_CXX,INTERFACE_INCLUDE_DIRECTORIES>)
