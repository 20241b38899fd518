# Which tests run on the stand-in, and on which machines.
set(mpi ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
set(own env on-stand-in 2 $<TARGET_FILE:inlay-stand-in-tests>)
# StarPU's own calls of malloc and memcpy are ordered by locks that ThreadSanitizer cannot see.
set(options TSAN_OPTIONS=ignore_interceptors_accesses=1)
inlay_test(stand_in_threads cpu env ${options} ${own} --gtest_filter=Threads.*)
if(INLAY_SANITIZE STREQUAL "thread")
    inlay_test(stand_in_threads_order cpu env ${options} "RC_PARAMS=seed=4 max_success=3 noshrink=1"
               on-stand-in 1 $<TARGET_FILE:inlay-order-tests> --workers=both)
    return()
endif()
inlay_test(stand_in cpu ${own} --gtest_filter=Misuse.*)
inlay_test(stand_in_many cpu ${own} --gtest_filter=ManyGpus.*)
inlay_test(stand_in_odd cpu ${own} --gtest_filter=OddGpu.*)
inlay_test(stand_in_odd_ranks mpi ${mpi} 2 ${own} --gtest_filter=OddGpuRanks.*)

# These test a kernel, or the heap, in which the stand-in keeps its records.
set(unfit "*.Tf32Is*:*.TenThousandCalls*")
set(throwing "GridGraph.AnError*")  # their bodies throw, which only a launch without delay can pass on
set(slow "GridAccuracy*:GridCapped*:GridGroups*:*.IsAsAccurate*:*.OnesTimesOnes*:*OrALargeTriangle")
set(gpu_logic "GpuCall*:GpuQueuedTasks*:GpuCapped.ABatch*:G*Inline*:GridWaiting*:GpuSolver*:GpuSvd.OnlyASingular*:GpuOtherTriangle.*Small*:GpuOtherTriangle.*Cores*")

# Three cases of each property. The filter comes before the command, and the seed draws both the
# cases and the delays.
function(inlay_stand_in_run name label seed filter)
    inlay_test(stand_in_${name} ${label}
               env "RC_PARAMS=seed=${seed} max_success=3 noshrink=1" INLAY_TEST_SEED=${seed}
               "GTEST_FILTER=${filter}" ${ARGN})
endfunction()

# Each machine takes the typed suites in one of their types.
set(but "-${unfit}:${throwing}:${slow}")
inlay_stand_in_run(and_cores cpu 1 "Grid*Of/3.*:GridStagedBeyondGpu*:GridOrder*:GridFailure*:GridTaskGraph*:GridBatches*:Waiting*:${gpu_logic}${but}:*.DataStays*"
                   on-stand-in 1 ${tests} --workers=both)
inlay_stand_in_run(ranks mpi 2 "Grid*Of/1.*:GridStagedBeyondGpu*:GridSpreadPanel*:GridGraph*:GridIpc*:GridTeam*:GridWaiting*${but}"
                   ${mpi} 2 on-stand-in 2 ${tests} --workers=gpu)
inlay_stand_in_run(failures mpi 0 "${throwing}" ${mpi} 2 on-stand-in 1 ${tests} --workers=gpu)
if(INLAY_SANITIZE)
    return()
endif()
inlay_stand_in_run(1 cpu 3 "Grid*:${gpu_logic}${but}:*Of/0.*:*Of/2.*:*Of/3.*" on-stand-in 1 ${tests} --workers=gpu)
inlay_stand_in_run(2 cpu 4 "Grid*Of/2.*:GridOrder*:GridBatches*:G*Inline*${but}" on-stand-in 2 ${tests} --workers=gpus)
inlay_stand_in_run(4 cpu 5 "Grid*Of/0.*:GpuSeveral*${but}" on-stand-in 4 ${tests} --workers=gpus)
inlay_stand_in_run(unlike_ranks mpi 6 "GridLuOf/1.*:GridSpreadPanel.TallAndWide*"
                   ${mpi} 1 on-stand-in 1 ${tests} --workers=gpu : ${MPIEXEC_NUMPROC_FLAG} 1 ${tests})
inlay_stand_in_run(split_card cpu 7 "GridLuOf/1.*:GridCholeskyOf/1.*:GpuSeveral*"
                   on-stand-in 1 on-split-card 2 ${tests} --workers=gpus)
inlay_test(stand_in_programs mpi ${CMAKE_CURRENT_LIST_DIR}/programs.sh $<TARGET_FILE:inlay_lapack>)

inlay_test(stand_in_full long env INLAY_TEST_CALLS=200 ${own} --gtest_filter=OddGpu.CallsThat*)
set(all "Grid*:${gpu_logic}:GpuCapped*:GpuOtherTriangle*-${unfit}:${throwing}")
inlay_stand_in_run(1_all long 8 "${all}" on-stand-in 1 ${tests} --workers=gpu)
inlay_stand_in_run(and_cores_all long 9 "Grid*-${unfit}:${throwing}" on-stand-in 1 ${tests} --workers=both)
inlay_stand_in_run(4_all long 10 "Grid*${but}" on-stand-in 4 ${tests} --workers=gpus)
inlay_stand_in_run(ranks_all long 11 "Grid*${but}" ${mpi} 2 on-stand-in 1 ${tests} --workers=gpu)
