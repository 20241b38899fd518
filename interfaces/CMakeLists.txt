inlay_part(inlay_calls
    memory/address_range.cpp memory/argument.cpp memory/registration.cpp
    memory/registry.cpp memory/staging.cpp memory/written_part.cpp
    call/agreement.cpp call/allocate.cpp call/call.cpp call/call_checks.cpp
    call/inline_call.cpp call/outcomes.cpp call/session.cpp call/submitter.cpp)
inlay_part(inlay_batch_calls
    batches/batch_division.cpp batches/batch_plan.cpp batches/batch_singles.cpp batches/batch_tasks.cpp)
inlay_part(inlay_batch_routines batches/list.cpp c/batches.cpp)

inlay_part(inlay_routines
    entrywise/copy.cpp entrywise/entrywise.cpp routines/factorization.cpp routines/gemm.cpp
    routines/list.cpp routines/mixed.cpp
    task_graph/script.cpp task_graph/task_graph.cpp)
inlay_part(inlay_c
    c/copy.cpp c/entrywise.cpp c/factorization.cpp c/gemm.cpp c/mixed.cpp c/routines.cpp c/runtime.cpp)
# These only pass arguments on, for every type, which is slow to optimise.
foreach(part inlay_routines inlay_batch_routines inlay_c)
    target_compile_options(${part} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
