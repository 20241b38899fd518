inlay_program_part(inlay_bindings matrix.cpp module.cpp routines.cpp)
target_link_libraries(inlay_bindings PRIVATE Python::Module pybind11::headers)
set_target_properties(inlay_bindings PROPERTIES CXX_VISIBILITY_PRESET hidden)

Python_add_library(inlay_python MODULE WITH_SOABI)
target_link_libraries(inlay_python PRIVATE inlay_bindings inlay)
set_target_properties(inlay_python PROPERTIES
    OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_property(TARGET inlay_python PROPERTY INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR} ${site_dirs})

# The package's folder is the prefix of an ordinary installation, with the module at its top.
install(TARGETS inlay_python DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
file(CONFIGURE OUTPUT _version.py CONTENT "__version__ = \"${PROJECT_VERSION}\"\n")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_version.py DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY inlay/ DESTINATION . COMPONENT python EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)
