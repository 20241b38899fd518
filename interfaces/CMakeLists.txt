inlay_part(inlay_calls
    memory/address_range.cpp memory/argument.cpp memory/pinning.cpp memory/registration.cpp
    memory/registry.cpp memory/staging.cpp
    call/agreement.cpp call/allocate.cpp call/call.cpp call/call_checks.cpp call/session.cpp
    call/submitter.cpp call/tiling.cpp
    batches/batch_plan.cpp batches/batches.cpp)

inlay_part(inlay_routines
    routines/copy.cpp routines/entrywise.cpp routines/gemm.cpp routines/lu.cpp routines/mixed.cpp
    routines/script.cpp routines/syrk.cpp routines/task_graph.cpp routines/trsm.cpp)
inlay_part(inlay_c
    c/boundary.cpp c/copy.cpp c/entrywise.cpp c/gemm.cpp c/lu.cpp c/runtime.cpp c/syrk.cpp c/trsm.cpp)
# These only pass arguments on, for every type, which is slow to optimise.
foreach(part inlay_routines inlay_c)
    target_compile_options(${part} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
