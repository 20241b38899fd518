target_sources(inlay PRIVATE
    buffer.cpp communicator.cpp dispatch.cpp distribution.cpp engine.cpp graph.cpp host_blas.cpp
    host_division.cpp host_memory.cpp index_set.cpp ledger.cpp memory_pool.cpp placement.cpp
    resources.cpp starpu_session.cpp tiled_matrix.cpp topology.cpp workers.cpp)
if(INLAY_WITH_CUDA)
    target_sources(inlay PRIVATE cuda_stream.cpp gpu_cuda.cpp)
else()
    target_sources(inlay PRIVATE gpu_none.cpp)
endif()
