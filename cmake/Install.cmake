# An installed tree can be moved: its files find each other by relative paths.
include(CMakePackageConfigHelpers)

set(private_dir ${CMAKE_INSTALL_LIBDIR}/inlay)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Inlay)

if(StarPU_PREFIX MATCHES "/\\.deps/")
    set(starpu_is_ours ON)
endif()
option(INLAY_INSTALL_STARPU "Install StarPU's libraries with Inlay's" ${starpu_is_ours})

# Where the site's own libraries are, unless the loader looks there anyway.
set(site_libraries ${MPI_CXX_LIBRARIES} ${BLAS_LIBRARIES} ${LAPACK_LIBRARIES} ${Hwloc_LINK_LIBRARIES}
                   ${SCALAPACK_LIBRARY})
if(INLAY_WITH_CUDA)
    list(APPEND site_libraries ${CUDA_cudart_LIBRARY} ${CUDA_cublas_LIBRARY})
endif()
if(NOT INLAY_INSTALL_STARPU)
    list(APPEND site_libraries ${StarPU_LINK_LIBRARIES})
endif()
list(FILTER site_libraries INCLUDE REGEX "^/")
list(TRANSFORM site_libraries REPLACE "/[^/]*$" "" OUTPUT_VARIABLE site_dirs)
list(REMOVE_DUPLICATES site_dirs)
list(REMOVE_ITEM site_dirs ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET inlay PROPERTY INSTALL_RPATH $ORIGIN/inlay ${site_dirs})
set_property(TARGET inlay_scalapack PROPERTY INSTALL_RPATH ${site_dirs})
set_property(TARGET inlay_backend PROPERTY INSTALL_RPATH $ORIGIN/.. $ORIGIN ${site_dirs})
set_property(TARGET inlay-hpl inlay_tool PROPERTY INSTALL_RPATH $ORIGIN/${bin_to_lib} ${site_dirs})

install(TARGETS inlay inlay_lapack inlay_scalapack EXPORT InlayTargets)
install(TARGETS inlay_backend DESTINATION ${private_dir})
install(TARGETS inlay-hpl inlay_tool)
install(DIRECTORY include/inlay TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/inlay)
install(DIRECTORY perfmodels/shipped/ DESTINATION ${CMAKE_INSTALL_DATADIR}/inlay/models)

if(INLAY_INSTALL_STARPU)
    file(GLOB starpu_libraries ${StarPU_LIBDIR}/libstarpu-1.4.so.* ${StarPU_LIBDIR}/libstarpumpi-1.4.so.*)
    install(FILES ${starpu_libraries} DESTINATION ${private_dir})
    install(FILES ${StarPU_PREFIX}/share/doc/starpu/COPYING.LGPL OPTIONAL
            DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/inlay RENAME StarPU-COPYING.LGPL)
    # StarPU-MPI looks for StarPU where it was built.
    file(REAL_PATH ${StarPU_LIBDIR}/libstarpumpi-1.4.so starpu_mpi)
    cmake_path(GET starpu_mpi FILENAME starpu_mpi)
    install(CODE "set(directory ${private_dir})
        cmake_path(ABSOLUTE_PATH directory BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
        file(RPATH_SET FILE \"\$ENV{DESTDIR}\${directory}/${starpu_mpi}\" NEW_RPATH \$ORIGIN)")
endif()

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
install(EXPORT InlayTargets NAMESPACE Inlay:: DESTINATION ${package_dir})
configure_file(cmake/InlayConfig.cmake.in InlayConfig.cmake @ONLY)
write_basic_package_version_file(InlayConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/InlayConfig.cmake ${PROJECT_BINARY_DIR}/InlayConfigVersion.cmake
        cmake/InlayFortran.cmake DESTINATION ${package_dir})

configure_file(cmake/inlay.pc.in inlay.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/inlay.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ DEB)
    set(CPACK_PACKAGE_NAME inlay)
    set(CPACK_PACKAGE_CONTACT "The Inlay developers")
    set(CPACK_PACKAGE_DESCRIPTION "Libraries, headers, the LAPACK and ScaLAPACK drop-ins, and the HPL driver.")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION math)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${site_dirs})
    include(CPack)
endif()
