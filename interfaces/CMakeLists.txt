target_sources(inlay PRIVATE
    batch_plan.cpp batches.cpp call.cpp fills.cpp footprint.cpp mirror.cpp mixed.cpp operand.cpp
    pinning.cpp products.cpp registry.cpp session.cpp solvers.cpp submitter.cpp task_graph.cpp tiling.cpp)
