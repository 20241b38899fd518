# Only this module needs Python's library, which not every Python has.
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module Development.Embed)
if(NOT Python_Development.Embed_FOUND)
    message(STATUS "Inlay: this Python cannot be embedded, so a policy cannot be a Python class")
    return()
endif()
add_library(inlay_python_policy MODULE python_policy.cpp)
target_include_directories(inlay_python_policy PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(inlay_python_policy PRIVATE Python::Python pybind11::headers)
target_compile_options(inlay_python_policy PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(inlay_python_policy PROPERTIES
    PREFIX "" OUTPUT_NAME python-policy CXX_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/inlay)
install(TARGETS inlay_python_policy DESTINATION ${private_dir})
