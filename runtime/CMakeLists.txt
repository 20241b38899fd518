target_sources(inlay PRIVATE
    buffer.cpp communicator.cpp dispatch.cpp distribution.cpp engine.cpp graph.cpp host_blas.cpp
    host_division.cpp host_memory.cpp index_set.cpp job.cpp ledger.cpp lodging.cpp memory_pool.cpp
    messages.cpp
    own_policy.cpp recorder.cpp resources.cpp scheduler.cpp starpu_session.cpp svg.cpp
    tiled_matrix.cpp topology.cpp trace_files.cpp workers.cpp)
if(INLAY_WITH_CUDA)
    target_sources(inlay PRIVATE cuda_stream.cpp gpu_cuda.cpp)
else()
    target_sources(inlay PRIVATE gpu_none.cpp)
endif()
