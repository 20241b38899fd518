# These tests are hosts: each has a process to itself, and starts Inlay as a user would.
function(inlay_host name)
    add_executable(${name} ${ARGN})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
    target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O0>)
endfunction()

inlay_host(inlay-guest-tests c_api_test.cpp guest_test.cpp hard_host_test.cpp mpi_guest_test.cpp)
target_link_libraries(inlay-guest-tests PRIVATE inlay inlay_internals PkgConfig::StarPU GTest::gmock_main)
set(guest $<TARGET_FILE:inlay-guest-tests>)
inlay_test(guest cpu ${guest} --gtest_filter=CApi.*:Guest.*:Version.*)
inlay_test(guest_fork cpu ${guest} --gtest_filter=GuestFork.*:HardHost.*)
# A child has its parent's memory without the threads that own it.
set_property(TEST guest_fork APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
foreach(suite MpiGuest MpiPlainInit MpiFinalizedFirst MpiThenHostsStarpu)
    inlay_test(guest_${suite} mpi
               ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 ${guest} --gtest_filter=${suite}.*)
endforeach()
if(INLAY_WITH_CUDA)
    inlay_test(guest_gpu gpu ${guest} --gtest_filter=GpuGuest.*)
    set_tests_properties(guest_gpu PROPERTIES SKIP_REGULAR_EXPRESSION "there is no GPU")
endif()

if(INLAY_SANITIZE)
    return()  # a sanitizer's library must be preloaded before the drop-in, and maps terabytes
endif()

inlay_test(guest_limited cpu ${guest} --gtest_filter=LimitedHost.*)
# Each of its threads maps a buffer, so the limits would depend on the machine.
set_property(TEST guest_limited APPEND PROPERTY ENVIRONMENT OPENBLAS_NUM_THREADS=2)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(lapack $<TARGET_FILE:inlay_lapack>)
inlay_host(inlay-lapack-host lapack_host.cpp)
target_link_libraries(inlay-lapack-host PRIVATE GTest::gmock_main LAPACK::LAPACK ${CMAKE_DL_LIBS})
inlay_test(lapack_host cpu ${here}/lapack_host.sh ${lapack} $<TARGET_FILE:inlay-lapack-host>)
inlay_test(python embedding ${here}/python.sh ${lapack})
inlay_test(netlib_blas embedding ${here}/netlib_blas.sh ${lapack} s z)
inlay_test(netlib_blas_rest long ${here}/netlib_blas.sh ${lapack} d c)
inlay_test(netlib_lapack embedding ${here}/netlib_lapack.sh ${lapack} d)
inlay_test(netlib_lapack_rest long ${here}/netlib_lapack.sh ${lapack} s c z)
inlay_test(other_blas embedding ${here}/other_blas.sh ${lapack} $<TARGET_FILE:inlay-lapack-host>)
if(INLAY_PYTHON)
    inlay_test(python_module embedding ${here}/python_module.sh ${PROJECT_BINARY_DIR})
endif()
inlay_test(hosts mpi ${here}/hosts.sh)
inlay_test(configure embedding ${here}/configure.sh ${StarPU_PREFIX})
inlay_test(install embedding ${here}/install.sh ${PROJECT_BINARY_DIR})

if(SCALAPACK_LIBRARY)
    inlay_host(inlay-scalapack-host scalapack_host.cpp)
    target_compile_definitions(inlay-scalapack-host PRIVATE INLAY_SCALAPACK_FILE="${SCALAPACK_LIBRARY}")
    target_link_libraries(inlay-scalapack-host PRIVATE
        inlay_scalapack ${SCALAPACK_LIBRARY} MPI::MPI_CXX GTest::gmock ${CMAKE_DL_LIBS})
    inlay_test(scalapack_host mpi ${here}/scalapack_host.sh ${lapack} $<TARGET_FILE:inlay-scalapack-host>)
    inlay_test(other_mpi mpi ${here}/other_mpi.sh ${SCALAPACK_LIBRARY})
    set(testers ${here}/netlib_scalapack.sh $<TARGET_FILE:inlay_scalapack>)
    inlay_test(netlib_scalapack mpi ${testers} xdlu dpb3tst)
    inlay_test(netlib_scalapack_rest long ${testers} xzlu xdllt zpb3tst)
endif()

inlay_host(inlay-growth-bench growth_bench.cpp)
target_link_libraries(inlay-growth-bench PRIVATE inlay inlay_internals)

add_executable(inlay-drop-in-bench drop_in_bench.cpp ${PROJECT_SOURCE_DIR}/runtime/base/clock.cpp)
target_link_libraries(inlay-drop-in-bench PRIVATE inlay_lapack inlay_internals LAPACK::LAPACK ${CMAKE_DL_LIBS})
if(INLAY_WITH_CUDA)
    target_link_libraries(inlay-drop-in-bench PRIVATE CUDA::cusolver)
endif()
