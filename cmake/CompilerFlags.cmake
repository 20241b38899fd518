add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-psabi>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(INLAY_WERROR)
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
                        "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()
if(INLAY_SANITIZE)
    add_compile_options(
        "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${INLAY_SANITIZE};-fno-sanitize-recover=all>")
    add_link_options(-fsanitize=${INLAY_SANITIZE})
endif()

# Clang fails on a precompiled header whose options differ from a unit's, as they do when optimising.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU OR CMAKE_BUILD_TYPE STREQUAL Sanitize)
    set(inlay_precompiles ON)
endif()

# A compiler takes seconds over the standard headers. The target `name` reads those and the others once.
function(inlay_precompile name)
    file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
    set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    if(inlay_precompiles)
        target_precompile_headers(${name} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp ${ARGN})
    endif()
endfunction()

# Where the two targets' options do not match, GCC reads the headers as usual.
function(inlay_use_precompiled target name)
    if(inlay_precompiles)
        target_precompile_headers(${target} REUSE_FROM ${name})
        target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-error=invalid-pch>)
    endif()
endfunction()
