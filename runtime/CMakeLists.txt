inlay_part(inlay_runtime
    base/clock.cpp base/crew.cpp base/index_set.cpp base/memory_pool.cpp base/sequence.cpp
    data/distribution.cpp data/tiled_matrix.cpp
    machine/cgroup.cpp machine/communicator.cpp machine/ipc_transport.cpp
    graph/device_cache.cpp graph/emulation.cpp graph/graph.cpp graph/inline_executor.cpp
    machine/host_blas.cpp machine/node_division.cpp
    machine/host_memory.cpp machine/this_process.cpp machine/launcher.cpp machine/network.cpp
    machine/resources.cpp machine/team.cpp machine/topology.cpp
    policies/catalogue.cpp policies/own_policy.cpp policies/relays.cpp
    trace/diagnosis.cpp trace/graph_file.cpp trace/recorder.cpp trace/svg.cpp trace/trace_files.cpp)
target_link_libraries(inlay_runtime PRIVATE PkgConfig::Hwloc)
if(INLAY_WITH_CUDA_RUNTIME)
    target_sources(inlay_runtime PRIVATE gpu/cuda_stream.cpp gpu/gpu_cuda.cpp gpu/gpu_rates.cpp
                   gpu/kernel_probe.cu gpu/peer_memory.cpp)
    if(NOT INLAY_WITH_CUDA)  # the probe is then no kernel, so a real GPU is refused
        set_source_files_properties(gpu/kernel_probe.cu PROPERTIES LANGUAGE CXX)
        target_link_libraries(inlay_runtime PRIVATE CUDA::toolkit)
    endif()
else()
    target_sources(inlay_runtime PRIVATE gpu/gpu_none.cpp)
endif()

inlay_part(inlay_starpu
    starpu/acquire.cpp starpu/buffer.cpp starpu/dispatch.cpp starpu/engine.cpp starpu/instance.cpp
    starpu/gpu_messages.cpp starpu/memory_nodes.cpp starpu/messages.cpp starpu/eviction_candidates.cpp starpu/scheduler.cpp
    starpu/modelled_task.cpp starpu/queued_tasks.cpp starpu/submitted_task.cpp starpu/executor.cpp starpu/workers.cpp)
target_link_libraries(inlay_starpu PRIVATE PkgConfig::StarPU)
