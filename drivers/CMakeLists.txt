add_library(inlay_drivers STATIC
    common/analysis.cpp common/hpl_system.cpp common/launch.cpp common/layout.cpp
    common/lower_bound.cpp common/machine.cpp common/machine_file.cpp common/relative_rates.cpp common/process.cpp
    health/checkup.cpp health/heartbeats.cpp health/nvml.cpp
    health/parts.cpp health/rate_history.cpp health/records.cpp health/repeats.cpp health/sensors.cpp
    health/stall.cpp health/judge.cpp health/watchdog.cpp health/wording.cpp
    hpl/campaign.cpp hpl/dry_run.cpp hpl/input.cpp hpl/labels.cpp hpl/monitor.cpp hpl/options.cpp
    hpl/plan.cpp hpl/report.cpp hpl/result_file.cpp hpl/results.cpp hpl/site.cpp hpl/values.cpp)
target_link_libraries(inlay_drivers PUBLIC inlay inlay_internals PRIVATE CLI11::CLI11 ${CMAKE_DL_LIBS})
# Nothing here is timed, and the option and JSON libraries are slow to optimise.
target_compile_options(inlay_drivers PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(inlay_drivers PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

add_executable(inlay-hpl hpl/main.cpp)
target_link_libraries(inlay-hpl PRIVATE inlay_drivers)

add_executable(inlay_tool
    tool/calibrate.cpp tool/info.cpp tool/main.cpp tool/models.cpp
    tool/race/compare.cpp tool/race/overhead.cpp tool/race/simulator.cpp tool/race/standings.cpp
    tool/report/charts.cpp tool/report/page.cpp
    tool/bench/bench.cpp tool/bench/contest.cpp tool/bench/fortran.cpp tool/bench/hpl.cpp
    tool/bench/table.cpp tool/bench/transfer.cpp tool/bench/trial.cpp)
foreach(routine batched cholesky gemm lu mixed qr symm syrk trsm)
    target_sources(inlay_tool PRIVATE tool/bench/routines/${routine}.cpp)
endforeach()
target_sources(inlay_tool PRIVATE tool/run.cpp tool/bench/sweep.cpp)
target_include_directories(inlay_tool PRIVATE ${PROJECT_BINARY_DIR})
set_target_properties(inlay_tool PROPERTIES OUTPUT_NAME inlay UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(inlay_tool PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(inlay_tool PRIVATE inlay_drivers CLI11::CLI11 LAPACK::LAPACK)
if(INLAY_WITH_CUDA)
    target_link_libraries(inlay_tool PRIVATE CUDA::cusolver)
endif()
if(SCALAPACK_LIBRARY)
    target_sources(inlay_tool PRIVATE tool/bench/blacs_grid.cpp)
    target_compile_definitions(inlay_tool PRIVATE INLAY_WITH_SCALAPACK)
    target_link_libraries(inlay_tool PRIVATE ${SCALAPACK_LIBRARY})
endif()
