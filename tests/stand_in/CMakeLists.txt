if(NOT INLAY_WITH_CUDA_RUNTIME)
    add_custom_target(inlay-stand-in-tests)  # the presets name it
    foreach(name stand_in stand_in_threads)
        inlay_test(${name} cpu sh -c "echo skipped: the stand-in needs a CUDA toolkit && exit 77")
    endforeach()
    return()
endif()

# A library that stands before CUDA's, and the script bin/NAME that runs a program on it.
# The last of the variables gets the number of GPUs.
function(inlay_gpu_double library name variables)
    add_library(${library} SHARED ${ARGN})
    target_include_directories(${library} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(${library} PRIVATE CUDA::toolkit Threads::Threads ${CMAKE_DL_LIBS})
    target_compile_options(${library} PRIVATE $<$<CONFIG:Release>:-O1>)
    set_target_properties(${library} PROPERTIES CXX_VISIBILITY_PRESET default)
    add_dependencies(inlay-tests ${library})
    file(READ with_gpus.sh.in script)
    string(CONFIGURE "${script}" script @ONLY)
    file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} CONTENT "${script}"
         FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()

# A GPU's memory is closed to BLAS's own threads. Inlay takes a libcuda.so for CUDA's driver.
inlay_gpu_double(stand_in on-stand-in "OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 INLAY_TEST_GPUS"
                 devices.cpp memory.cpp streams.cpp work.cpp)
set_target_properties(stand_in PROPERTIES OUTPUT_NAME cuda SUFFIX .so.stand-in)
if(INLAY_SANITIZE)
    target_sources(stand_in PRIVATE sanitized.cpp)
endif()
if(INLAY_SANITIZE STREQUAL "thread")
    target_sources(stand_in PRIVATE handle_lock.cpp)
    target_compile_definitions(stand_in PRIVATE INLAY_THREAD_SANITIZER)
    target_include_directories(stand_in SYSTEM PRIVATE ${StarPU_INCLUDE_DIRS})
endif()
inlay_gpu_double(split_card on-split-card INLAY_TEST_PARTS split_card.cpp)

add_executable(inlay-stand-in-tests machines_test.cpp misuse_test.cpp threads_test.cpp)
target_link_libraries(inlay-stand-in-tests PRIVATE stand_in inlay_whole inlay_test_cuda GTest::gmock_main)
inlay_use_precompiled(inlay-stand-in-tests inlay_test_headers)
target_compile_options(inlay-stand-in-tests PRIVATE $<$<CONFIG:Release>:-O0>)
if(INLAY_SANITIZE STREQUAL "thread")  # of inlay-tests, only what is about the order of calls
    add_executable(inlay-order-tests ../support/main.cpp ../support/spies.cpp
        ../interfaces/order_test.cpp ../interfaces/waiting_test.cpp
        ${PROJECT_SOURCE_DIR}/drivers/common/launch.cpp ${PROJECT_SOURCE_DIR}/drivers/common/process.cpp)
    target_link_libraries(inlay-order-tests PRIVATE inlay_whole inlay_oracle inlay_test_cuda
        CLI11::CLI11 GTest::gmock rapidcheck PkgConfig::StarPU)
    inlay_use_precompiled(inlay-order-tests inlay_test_headers)
    add_dependencies(inlay-stand-in-tests inlay-order-tests)
endif()
include(Runs.cmake)
