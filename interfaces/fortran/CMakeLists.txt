# A compiled module suits only one compiler. So Inlay ships the source, and needs none itself.
set(header ${PROJECT_SOURCE_DIR}/include/inlay/inlay.h)
set(module ${CMAKE_CURRENT_BINARY_DIR}/inlay.f90)
execute_process(COMMAND ${CMAKE_COMMAND} -DHEADER=${header} -DOUTPUT=${module}
                        -P ${CMAKE_CURRENT_SOURCE_DIR}/Generate.cmake COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             ${header} Generate.cmake inlay.f90.in view.f90.in)
install(FILES ${module} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/inlay)

include(${PROJECT_SOURCE_DIR}/cmake/InlayFortran.cmake)
inlay_add_fortran(${module})
