target_sources(inlay-tests PRIVATE
    courier_test.cpp crew_test.cpp diagnosis_test.cpp distribution_test.cpp graph_test.cpp host_test.cpp
    memory_pool_test.cpp own_policy_test.cpp published_policies_test.cpp team_test.cpp)

if(INLAY_WITH_CUDA)
    # Inlay takes a library of this name for CUDA's driver.
    add_library(fake_cuda SHARED fake_cuda.cpp)
    set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.fake)
    target_include_directories(fake_cuda PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(fake_cuda PRIVATE CUDA::toolkit)
    add_executable(inlay-fake-gpu-tests fake_gpu_test.cpp)
    target_link_libraries(inlay-fake-gpu-tests PRIVATE fake_cuda inlay inlay_internals GTest::gmock_main)
    target_compile_options(inlay-fake-gpu-tests PRIVATE $<$<CONFIG:Release>:-O0>)
    set(fake env INLAY_HOME=${CMAKE_CURRENT_BINARY_DIR}/home $<TARGET_FILE:inlay-fake-gpu-tests>)
    inlay_test(many_gpus cpu ${fake} --gtest_filter=ManyGpus.*)
    inlay_test(fake_gpu cpu ${fake} --gtest_filter=FakeGpu.*)
    inlay_test(fake_gpu_ranks mpi
               ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ${fake} --gtest_filter=FakeGpuRanks.*)
endif()
