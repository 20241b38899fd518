inlay_program_part(inlay_drivers
    acceptance/assessment.cpp acceptance/directory.cpp acceptance/expectations.cpp
    common/analysis.cpp common/hpl_system.cpp common/launch.cpp common/layout.cpp common/mxp_matrix.cpp
    common/lower_bound.cpp common/machine.cpp common/machine_file.cpp common/relative_rates.cpp common/process.cpp
    health/checkup.cpp health/course.cpp health/heartbeats.cpp health/nvml.cpp health/outliers.cpp
    health/parts.cpp health/rate_history.cpp health/records.cpp health/repeats.cpp health/sensors.cpp
    health/result_reader.cpp health/stall.cpp health/judge.cpp health/watchdog.cpp health/wording.cpp
    hpl/campaign.cpp hpl/dry_run.cpp hpl/input.cpp hpl/labels.cpp hpl/metrics.cpp hpl/monitor.cpp hpl/options.cpp
    hpl/plan.cpp hpl/report.cpp hpl/result_file.cpp hpl/results.cpp hpl/site.cpp hpl/values.cpp)
target_link_libraries(inlay_drivers PUBLIC ${CMAKE_DL_LIBS} PRIVATE CLI11::CLI11)

inlay_program_part(inlay_hpl_main hpl/main.cpp)
add_executable(inlay-hpl)
target_link_libraries(inlay-hpl PRIVATE inlay_hpl_main inlay_drivers inlay)

inlay_program_part(inlay_commands
    tool/accept.cpp tool/calibrate.cpp tool/info.cpp tool/main.cpp tool/models.cpp
    tool/race/compare.cpp tool/race/overhead.cpp tool/race/standings.cpp
    tool/report/charts.cpp tool/report/html.cpp tool/report/page.cpp tool/report/top500.cpp
    tool/report/verdict_sections.cpp
    tool/bench/bench.cpp tool/bench/contest.cpp tool/bench/fortran.cpp tool/bench/hpl.cpp
    tool/bench/table.cpp tool/bench/transfer.cpp tool/bench/trial.cpp)
foreach(routine batched batched_solvers cholesky condition eigen gemm ldl lu mixed qr svd symm syrk trsm)
    target_sources(inlay_commands PRIVATE tool/bench/routines/${routine}.cpp)
endforeach()
target_sources(inlay_commands PRIVATE tool/run.cpp tool/bench/sweep.cpp)
target_include_directories(inlay_commands PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(inlay_commands PRIVATE CLI11::CLI11)
add_executable(inlay_tool)
set_target_properties(inlay_tool PROPERTIES OUTPUT_NAME inlay)
target_link_libraries(inlay_tool PRIVATE inlay_commands inlay_simulations inlay_simulator inlay_drivers inlay LAPACK::LAPACK)
if(INLAY_WITH_CUDA)
    target_link_libraries(inlay_commands PUBLIC CUDA::cusolver)
endif()
if(SCALAPACK_LIBRARY)
    target_sources(inlay_commands PRIVATE tool/bench/blacs_grid.cpp)
    target_compile_definitions(inlay_commands PRIVATE INLAY_WITH_SCALAPACK)
    target_link_libraries(inlay_tool PRIVATE ${SCALAPACK_LIBRARY})
endif()
