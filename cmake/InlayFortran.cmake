# Inlay::fortran, for a project that has enabled Fortran. Its own compiler builds the module.
function(inlay_add_fortran source)
    if(NOT CMAKE_Fortran_COMPILER_LOADED OR TARGET inlay_fortran)
        return()
    endif()
    set(modules ${CMAKE_CURRENT_BINARY_DIR}/inlay_fortran)
    add_library(inlay_fortran STATIC EXCLUDE_FROM_ALL ${source})
    add_library(Inlay::fortran ALIAS inlay_fortran)
    set_target_properties(inlay_fortran PROPERTIES
        Fortran_MODULE_DIRECTORY ${modules} POSITION_INDEPENDENT_CODE ON)
    target_include_directories(inlay_fortran INTERFACE ${modules})
    target_link_libraries(inlay_fortran PUBLIC Inlay::inlay)
endfunction()
