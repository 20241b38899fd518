#pragma once
// A stand-in for CUDA's runtime on host memory. A GPU task queues its CPU body, so it proves the
// logic around the kernels, and never a kernel or a speed. It aborts on a misuse, and names it.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>
#include <map>
#include <set>

namespace inlay::test::stand_in {

/// A test may set these before it starts a runtime. Until one does, `gpus` is $INLAY_TEST_GPUS.
struct Machine {
    int gpus = 2;
    int compute_capability = 8;
    std::set<int> without_kernels{};
    std::set<std::pair<int, int>> lossy_links{};  ///< From and to. Such a copy does nothing.
    bool cores_share_managed_memory = true;
    bool knows_a_streams_gpu = true;
    bool streams_are_busy = false;
    bool runs_late = false;  ///< Nothing runs before its stream is waited for.
};

/// What has been asked of it.
struct Record {
    std::set<int> with_context;
    std::map<int, int> marked;  ///< Events recorded, by GPU.
    std::map<int, int> awaited;
    std::map<int, std::size_t> held;
    std::map<int, std::size_t> peak_held;
    std::size_t allocations = 0;
    std::size_t bytes_between_gpus = 0;
};

/// It also starts a new record.
void install(const Machine& machine);
Record record();

/// Whether a core faults on a GPU's memory. That needs a processor with memory protection keys.
bool guards_memory();
/// Runs `work` at once, with the memory of all GPUs open to it.
void with_all_memory(const std::function<void()>& work);

}  // namespace inlay::test::stand_in
