# For INLAY_FETCH: the small libraries that were not found, each at a release's commit. Their own
# CMake files are not run, so that they add nothing to Inlay's options or to what it installs.
include(FetchContent)
include(GNUInstallDirs)

# Defines the target as its package would, and sets `source`.
function(inlay_fetch package header licence repository commit)
    string(TOLOWER inlay_${package} name)
    FetchContent_Declare(${name} GIT_REPOSITORY ${repository} GIT_TAG ${commit} SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(${name})
    set(source ${${name}_SOURCE_DIR})
    if(NOT EXISTS ${source}/include/${header})
        message(FATAL_ERROR "${source} is not the source of ${package}: it has no include/${header}")
    endif()
    add_library(${package}::${package} INTERFACE IMPORTED)
    target_include_directories(${package}::${package} INTERFACE ${source}/include)
    install(FILES ${source}/${licence} DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/inlay
            RENAME ${package}-LICENSE OPTIONAL)
    return(PROPAGATE source)
endfunction()

if(NOT TARGET fmt::fmt)
    inlay_fetch(fmt fmt/format.h LICENSE https://github.com/fmtlib/fmt
                1be298e1bd68957e4cd352e1f676f00e07dcfb57)  # 12.2.0
    add_library(inlay_fmt STATIC EXCLUDE_FROM_ALL ${source}/src/format.cc)
    target_include_directories(inlay_fmt SYSTEM PRIVATE ${source}/include)
    set_target_properties(inlay_fmt PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
    target_link_libraries(fmt::fmt INTERFACE inlay_fmt)
endif()
if(NOT TARGET nlohmann_json::nlohmann_json)
    inlay_fetch(nlohmann_json nlohmann/json.hpp LICENSE.MIT https://github.com/nlohmann/json
                9cca280a4d0ccf0c08f47a99aa71d1b0e52f8d03)  # 3.11.3
endif()
if(NOT TARGET CLI11::CLI11)
    inlay_fetch(CLI11 CLI/CLI.hpp LICENSE https://github.com/CLIUtils/CLI11
                cbd58a3696887b34c70949aef21a71735a0c2ad5)  # 2.7.2
endif()
