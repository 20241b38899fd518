target_sources(inlay PRIVATE
    buffer.cpp cgroup.cpp communicator.cpp dispatch.cpp distribution.cpp engine.cpp graph.cpp
    host_blas.cpp host_division.cpp host_memory.cpp host_process.cpp index_set.cpp job.cpp
    launcher.cpp ledger.cpp lodging.cpp memory_pool.cpp messages.cpp
    own_policy.cpp recorder.cpp resources.cpp scheduler.cpp starpu_session.cpp svg.cpp
    tiled_matrix.cpp topology.cpp trace_files.cpp workers.cpp)
if(INLAY_WITH_CUDA)
    target_sources(inlay PRIVATE cuda_stream.cpp gpu_cuda.cpp gpu_rates.cpp)
else()
    target_sources(inlay PRIVATE gpu_none.cpp)
endif()
