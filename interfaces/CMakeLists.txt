inlay_part(inlay_calls
    memory/address_range.cpp memory/argument.cpp memory/registration.cpp
    memory/registry.cpp memory/staging.cpp memory/written_part.cpp
    call/agreement.cpp call/allocate.cpp call/call.cpp call/call_checks.cpp
    call/inline_call.cpp call/outcomes.cpp call/session.cpp call/submitter.cpp
    batches/batch_plan.cpp)

inlay_part(inlay_routines
    entrywise/copy.cpp entrywise/entrywise.cpp routines/factorization.cpp routines/gemm.cpp
    routines/list.cpp routines/mixed.cpp batches/batched_gemm.cpp
    task_graph/script.cpp task_graph/task_graph.cpp)
inlay_part(inlay_c
    c/copy.cpp c/entrywise.cpp c/factorization.cpp c/gemm.cpp c/mixed.cpp c/routines.cpp c/runtime.cpp)
# These only pass arguments on, for every type, which is slow to optimise.
foreach(part inlay_routines inlay_c)
    target_compile_options(${part} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
