# Libraries that were built on different MPIs link together, and then crash at the first message.

# The MPI that a shared library is or needs, such as libmpi.so.40. Empty if it names none.
function(inlay_mpi_of library result)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers ERROR_QUIET)
    string(REGEX MATCH "(NEEDED|SONAME) +(lib(mpi|mpich)\\.so[.0-9]*)" line "${headers}")
    set(${result} "${CMAKE_MATCH_2}" PARENT_SCOPE)
endfunction()

# As a validator of find_library: false only if the library is known to use another MPI than ours.
function(inlay_uses_our_mpi result library)
    inlay_mpi_of(${library} its)
    foreach(part ${MPI_CXX_LIBRARIES})
        inlay_mpi_of(${part} ours)
        if(its AND ours AND NOT its STREQUAL ours)
            set(${result} FALSE PARENT_SCOPE)
        endif()
    endforeach()
endfunction()

set(starpu_fits TRUE)
inlay_uses_our_mpi(starpu_fits ${pkgcfg_lib_StarPU_starpumpi-1.4})
if(NOT starpu_fits)
    message(FATAL_ERROR "The StarPU in ${StarPU_PREFIX} was built on another MPI than ${MPI_CXX_LIBRARIES}. "
                        "Set MPI_HOME to its MPI, or build StarPU again with scripts/build-starpu.")
endif()

find_library(SCALAPACK_LIBRARY NAMES scalapack-openmpi scalapack-mpich scalapack
             HINTS ${MPI_HOME} ENV MPI_HOME PATH_SUFFIXES lib VALIDATOR inlay_uses_our_mpi)
if(NOT SCALAPACK_LIBRARY)
    message(STATUS "Inlay: no ScaLAPACK for this MPI, so `inlay bench` will lack that peer")
endif()
