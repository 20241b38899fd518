#pragma once
// Stands in for CUDA's runtime and for cuBLAS's handles, well enough for StarPU's GPU workers. No
// kernel runs, so a test's CUDA bodies are host code that reaches its operands through `on_gpu`.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <map>
#include <set>

namespace inlay::test::fake_cuda {

/// A test sets these before it starts a runtime.
struct Machine {
    int gpus = 2;
    std::set<int> without_kernels{};
    std::set<std::pair<int, int>> lossy_links{};  ///< From and to. Such a copy does nothing.
    bool cores_share_managed_memory = true;
    bool knows_a_streams_gpu = true;
    bool streams_are_busy = false;
    bool copies_late = false;  ///< Nothing is copied before a stream is waited for.
};

/// What has been asked of it.
struct Record {
    std::set<int> with_context;
    std::multiset<int> marked;
    std::multiset<int> awaited;
    std::map<int, std::size_t> held;
    std::map<int, std::size_t> peak_held;
    std::size_t allocations = 0;
    std::size_t bytes_between_gpus = 0;
};

/// It also starts a new record.
void install(const Machine& machine);
Record record();

/// The address at which a kernel finds this memory. A core that touches a GPU's own gets SIGSEGV.
void* on_gpu(const void* data);
cudaStream_t stream_of(int device);

}  // namespace inlay::test::fake_cuda
