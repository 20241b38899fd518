target_sources(inlay PRIVATE
    agreement.cpp batch_plan.cpp batches.cpp call.cpp call_checks.cpp fills.cpp footprint.cpp
    mirror.cpp mixed.cpp operand.cpp pinning.cpp products.cpp registration.cpp registry.cpp
    session.cpp solvers.cpp submitter.cpp task_graph.cpp tiling.cpp)
