# Loading libinlay costs time and memory, so the drop-ins are thin, and load this on demand.
add_library(inlay_backend MODULE backend/backend.cpp backend/execute.cpp backend/hand_over.cpp)
target_link_libraries(inlay_backend PRIVATE inlay inlay_internals)
set(backend_file drop-in-${PROJECT_VERSION})
set_target_properties(inlay_backend PROPERTIES
    PREFIX "" OUTPUT_NAME ${backend_file}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/inlay)

# The arguments after `list` are libraries to hand calls to, should the host have loaded none.
function(inlay_drop_in name title prefix list)
    set(target inlay_${name})
    add_library(${target} SHARED common/counts.cpp common/interception.cpp common/next_library.cpp
        common/settings.cpp ${PROJECT_SOURCE_DIR}/runtime/base/clock.cpp)
    foreach(file caller cholesky gemm lu symm syrk trsm)
        target_sources(${target} PRIVATE ${name}/${file}.cpp)
    endforeach()
    add_library(Inlay::${name} ALIAS ${target})
    add_dependencies(${target} inlay_backend)
    set_target_properties(${target} PROPERTIES
        EXPORT_NAME ${name} VERSION ${PROJECT_VERSION} SOVERSION 0 CXX_VISIBILITY_PRESET hidden
        UNITY_BUILD_BATCH_SIZE 0)
    list(FILTER ARGN INCLUDE REGEX "\\.so")
    list(REMOVE_DUPLICATES ARGN)
    list(JOIN ARGN "\",\"" fallbacks)
    target_compile_definitions(${target} PRIVATE
        INLAY_BACKEND_FILE="${backend_file}.so" INLAY_ROUTINE_PREFIX="${prefix}"
        INLAY_LIBRARY_NAME="${title}" INLAY_FOR_EACH_EXPORTED=${list}
        INLAY_FALLBACK_LIBRARIES="${fallbacks}" INLAY_DRIVES_GPUS=$<BOOL:${INLAY_WITH_CUDA}>)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
    target_link_options(${target} PRIVATE
        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/common/exports.map LINKER:-z,nodelete)
endfunction()

inlay_drop_in(lapack "BLAS and LAPACK" "" INLAY_FOR_EACH_ROUTINE ${LAPACK_LIBRARIES} liblapack.so.3)
target_sources(inlay_lapack PRIVATE lapack/inverse.cpp lapack/qr.cpp)
# The name that the build found may be only in the -dev package.
if(SCALAPACK_LIBRARY)
    file(REAL_PATH ${SCALAPACK_LIBRARY} scalapack_file)
endif()
inlay_drop_in(scalapack ScaLAPACK p INLAY_FOR_EACH_GRID_ROUTINE ${SCALAPACK_LIBRARY} ${scalapack_file} libscalapack.so)
target_sources(inlay_scalapack PRIVATE scalapack/descriptor.cpp)
target_link_libraries(inlay_scalapack PRIVATE MPI::MPI_CXX)
