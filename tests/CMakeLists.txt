# Netlib's BLAS and LAPACK, with their symbols hidden so that they never meet OpenBLAS's.
add_library(inlay_oracle SHARED support/oracle.cpp)
target_include_directories(inlay_oracle PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(inlay_oracle PRIVATE ${REFERENCE_LAPACK} ${REFERENCE_BLAS} gfortran)
target_link_options(inlay_oracle PRIVATE LINKER:--exclude-libs,ALL)

# For a test that calls CUDA's runtime, and launches no kernel itself.
add_library(inlay_test_cuda INTERFACE)
if(INLAY_WITH_CUDA_RUNTIME)
    target_compile_definitions(inlay_test_cuda INTERFACE INLAY_WITH_CUDA_RUNTIME)
    target_link_libraries(inlay_test_cuda INTERFACE CUDA::cudart CUDA::cublas)
endif()

add_executable(inlay-tests support/main.cpp support/spies.cpp
    perfmodels/models_test.cpp release/files_test.cpp)
string(LENGTH "${INLAY_SANITIZE}" sanitizers)  # the list's commas would split the expression
target_compile_definitions(inlay-tests PRIVATE INLAY_SANITIZED=$<BOOL:${sanitizers}>
    FIXED_CORE="${CMAKE_CURRENT_SOURCE_DIR}/drivers/fixed_core.json"
    RELEASED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/release/66d97e2")
target_link_libraries(inlay-tests PRIVATE inlay_drivers inlay_whole inlay_oracle inlay_test_cuda
    GTest::gmock rapidcheck PkgConfig::StarPU)
inlay_use_precompiled(inlay-tests inlay_test_headers)
target_compile_options(inlay-tests PRIVATE $<$<CONFIG:Release>:-O0>)
set_target_properties(inlay-tests PROPERTIES UNITY_BUILD_BATCH_SIZE 15)

if(INLAY_WITH_CUDA)
    add_executable(inlay-panel-bench codelets/panel_bench.cpp)
    target_link_libraries(inlay-panel-bench PRIVATE inlay_whole)
endif()

add_library(faulty_policy MODULE support/faulty_policy.cpp)
add_library(example_policy MODULE ${PROJECT_SOURCE_DIR}/examples/policy/earliest_finish.cpp)
add_library(probing_policy MODULE support/probing_policy.cpp)
add_library(faulty_blas MODULE support/faulty_blas.cpp)
add_library(fake_nvml MODULE support/fake_nvml.cpp)
foreach(module faulty_policy example_policy probing_policy faulty_blas fake_nvml)
    target_include_directories(${module} PRIVATE ${PROJECT_SOURCE_DIR}/include)
    string(TOUPPER ${module} name)
    target_compile_definitions(inlay-tests PRIVATE ${name}="$<TARGET_FILE:${module}>")
    add_dependencies(inlay-tests ${module})
endforeach()

function(inlay_test name label)
    set(environment
        INLAY_HOME=${CMAKE_CURRENT_BINARY_DIR}/home
        OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
        PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
        LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/support/leaks.supp:print_suppressions=0)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES
        LABELS ${label} TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}"
        ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    if(INLAY_SANITIZE)  # once unloaded, hwloc's plug-ins leak with no name to suppress
        set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT HWLOC_PLUGINS_PATH=/nonexistent)
        # Fewer cases keep it quick, and another seed makes them new ones.
        set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT "RC_PARAMS=seed=2 max_success=10 noshrink=1")
    endif()
    if(label STREQUAL "mpi")  # Open MPI's unloaded plug-ins leak with no name to suppress
        set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
    endif()
endfunction()

# Suites named Grid* run on every grid that the ranks can form; Gpu* need a GPU.
set(tests $<TARGET_FILE:inlay-tests>)
foreach(layer runtime codelets algorithms interfaces drivers stand_in)
    add_subdirectory(${layer})
endforeach()
inlay_test(library cpu ${tests} --gtest_filter=-Gpu*:*Program*:Calibration*:Simulation*)
inlay_test(programs cpu ${tests} --gtest_filter=Program*)
inlay_test(launched_programs mpi ${tests} --gtest_filter=LaunchedProgram*)
if(NOT INLAY_SANITIZE)  # these are too slow unoptimised, or run code that is built elsewhere
    inlay_test(calibration slow ${tests} --gtest_filter=Calibration*)
    inlay_test(simulation slow ${tests} --gtest_filter=Simulation*)
    inlay_test(released_programs embedding
               ${CMAKE_CURRENT_SOURCE_DIR}/release/programs.sh ${PROJECT_BINARY_DIR} df4ec24)
    set(docs ${CMAKE_CURRENT_SOURCE_DIR}/docs)
    inlay_test(manual_programs embedding ${docs}/programs.sh ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/docs)
    inlay_test(manual_quotations cpu ${docs}/quotations.sh)
    inlay_test(manual_site embedding ${docs}/site.sh)
    inlay_test(layers cpu ${CMAKE_CURRENT_SOURCE_DIR}/layers.sh)
endif()
# Messages do not depend on the precision, so two ranks take these suites' single one, and six the double.
foreach(suite Accuracy Cholesky Condition Eigen HardSvd Inverse Ldl Level3 Qr Stages Svd)
    string(APPEND left_by_2 ":Grid${suite}Of/1.*:Grid${suite}Of/3.*")
    string(APPEND left_by_6 ":Grid${suite}Of/0.*:Grid${suite}Of/2.*")
endforeach()
foreach(ranks 2 6)
    inlay_test(ranks_${ranks} mpi ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${tests}
               --gtest_filter=Grid*-${left_by_${ranks}})
endforeach()
set_property(TEST ranks_6 PROPERTY LABELS long)
# Its short form has fewer cases, and leaves the largest matrices to one rank and to two.
inlay_test(ranks_6_few mpi env "RC_PARAMS=seed=3 max_success=5 noshrink=1" ${MPIEXEC_EXECUTABLE}
           ${MPIEXEC_NUMPROC_FLAG} 6 ${tests} --gtest_filter=Grid*-${left_by_6}:GridReservation.*)
# Ranks whose arithmetic rounds differently: one with no fused multiply-add, or one with a GPU.
set(panels --gtest_filter=GridSpreadPanel*:GridLuOf*)
inlay_test(unlike_ranks mpi ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 1 ${tests} ${panels}
           : ${MPIEXEC_NUMPROC_FLAG} 1 env OPENBLAS_CORETYPE=NEHALEM ${tests} ${panels})
inlay_test(gpu_beside_cores mpi ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 1 ${tests} --workers=gpu ${panels}
           : ${MPIEXEC_NUMPROC_FLAG} 1 ${tests} ${panels})
inlay_test(gpu gpu ${tests} --workers=gpu --gtest_filter=Gpu*:Grid*)
inlay_test(several_gpus gpu ${tests} --workers=gpus --gtest_filter=GpuSeveral*:Grid*)
inlay_test(gpu_and_cores gpu ${tests} --workers=both --gtest_filter=Grid*:*Round*)
inlay_test(gpu_ranks_4 mpi
           ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 ${tests} --workers=gpu --gtest_filter=Grid*)
