# libinlay, and the parts that it and the programs are made of.

# What code needs to see the library's own layers, as the drivers and tests do.
add_library(inlay_internals INTERFACE)
target_include_directories(inlay_internals INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_link_libraries(inlay_internals INTERFACE fmt::fmt nlohmann_json::nlohmann_json
                      Threads::Threads inlay_mpi inlay_blas)
if(INLAY_WITH_CUDA)
    target_compile_definitions(inlay_internals INTERFACE INLAY_WITH_CUDA)
    target_link_libraries(inlay_internals INTERFACE CUDA::cudart CUDA::cublas)
endif()

add_library(inlay SHARED)
add_library(Inlay::inlay ALIAS inlay)
set_target_properties(inlay PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1)
target_include_directories(inlay PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(inlay PUBLIC cxx_std_20)
target_link_libraries(inlay PRIVATE inlay_internals)

# The same objects with nothing hidden, for the tests. A process must not load both.
add_library(inlay_whole SHARED EXCLUDE_FROM_ALL)
target_link_libraries(inlay_whole PUBLIC inlay_internals)

foreach(library inlay inlay_whole)
    target_link_libraries(${library} PRIVATE PkgConfig::StarPU PkgConfig::Hwloc ${CMAKE_DL_LIBS})
    if(INLAY_WITH_CUDA_RUNTIME)
        target_link_libraries(${library} PRIVATE CUDA::cudart CUDA::cublas)
    endif()
    # Its threads and exit handlers outlive a dlclose. Open MPI's C++ bindings go unused, and call
    # MPI as they are loaded, which fails in a host on MPICH.
    target_link_options(${library} PRIVATE LINKER:-z,nodelete LINKER:--as-needed)
    # Some linkers, such as conda's, do not follow a library's own run path.
    target_link_options(${library} INTERFACE $<BUILD_INTERFACE:LINKER:-rpath-link,${StarPU_LIBDIR}>)
endforeach()

set(exports ${PROJECT_BINARY_DIR}/exports.map)
set(program_objects $<TARGET_GENEX_EVAL:inlay,$<TARGET_PROPERTY:inlay,PROGRAM_OBJECTS>>)
add_custom_command(OUTPUT ${exports} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} "-DOBJECTS=${program_objects}" -DOUTPUT=${exports}
            -P ${CMAKE_CURRENT_LIST_DIR}/ListExports.cmake
    DEPENDS "${program_objects}" ${CMAKE_CURRENT_LIST_DIR}/ListExports.cmake
            ${CMAKE_CURRENT_LIST_DIR}/exports.map.in)
target_sources(inlay PRIVATE ${exports})
target_link_options(inlay PRIVATE LINKER:--version-script=${exports})
set_property(TARGET inlay PROPERTY LINK_DEPENDS ${exports})

inlay_precompile(inlay_headers <fmt/format.h> <fmt/ranges.h>)
target_link_libraries(inlay_headers PRIVATE inlay_internals)
set_target_properties(inlay_headers PROPERTIES POSITION_INDEPENDENT_CODE ON)

# Files that are compiled as one unit, so that they instantiate their templates once.
function(inlay_objects name)
    add_library(${name} OBJECT ${ARGN})
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD_BATCH_SIZE 0)
    target_link_libraries(${name} PUBLIC inlay_internals)
    inlay_use_precompiled(${name} inlay_headers)
endfunction()

# A part of libinlay. Only the codelets have loops that gain from -O3.
function(inlay_part name)
    inlay_objects(${name} ${ARGN})
    target_compile_options(${name} PRIVATE $<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O2>)
    foreach(library inlay inlay_whole)
        target_sources(${library} PRIVATE $<TARGET_OBJECTS:${name}>)
    endforeach()
endfunction()

# A part of one of our programs or modules, to which libinlay exports whatever it uses. These
# spend little time in their own code, and their libraries' templates are slow to optimise.
function(inlay_program_part name)
    inlay_objects(${name} ${ARGN})
    target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)
    set_property(TARGET inlay APPEND PROPERTY PROGRAM_OBJECTS $<TARGET_OBJECTS:${name}>)
    add_dependencies(inlay ${name})
endfunction()
