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
