inlay_program_part(inlay_simulator
    clock.cpp datum.cpp fabric.cpp flows.cpp host.cpp links.cpp memories.cpp operation.cpp
    simulated_task.cpp starpu_policies.cpp)
inlay_program_part(inlay_simulations
    command.cpp foreign_graphs.cpp replay.cpp simulation.cpp stored_graph.cpp workloads.cpp)
target_link_libraries(inlay_simulations PRIVATE CLI11::CLI11)
if(Graphviz_FOUND)
    target_compile_definitions(inlay_simulations PRIVATE INLAY_WITH_GRAPHVIZ)
    target_link_libraries(inlay_simulations PUBLIC PkgConfig::Graphviz)
endif()
