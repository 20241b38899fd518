#pragma once

#include <string>
#include <vector>

#include "inlay/types.hpp"  // first, or GCC takes `automatic` for a shadowed name
#include "runtime/machine/launcher.hpp"
#include "runtime/machine/topology.hpp"

namespace inlay {

/// Streams, and so StarPU workers, on each GPU: one for urgent tasks and the rest for bulk ones.
constexpr int streams_per_gpu = 3;

constexpr int automatic = -1;

/// What one rank can see of its node, and what it asks for.
struct Claim {
    struct Gpu {
        std::string uuid;
        CpuSet near;
    };
    std::vector<CpuSet> cores;
    std::vector<Gpu> gpus;
    int cpu_workers = automatic;
    int gpu_count = automatic;
    int most_cores = automatic;  ///< How many it may keep busy, unless it asks for its workers.
};

struct GpuShare {
    int index = 0;    ///< In the rank's claim.
    int sharers = 1;  ///< Ranks that use this GPU.
};

/// The GPUs of the rank whose claim is `claims[rank]`. Ranks divide the GPUs that they see in
/// common, in whatever order, or share them when there are fewer GPUs than ranks.
std::vector<GpuShare> divide_gpus(const std::vector<Claim>& claims, int rank);
/// The same for a process that cannot ask its siblings. It gets the GPU that its place names,
/// which is the one that such programs select, and every `count`th after that.
std::vector<GpuShare> divide_gpus(const Claim& mine, const Siblings& siblings, int gpus_on_node);

struct CoreShare {
    std::vector<CpuSet> cores;        ///< All of this rank's.
    std::vector<CpuSet> cpu_workers;  ///< Where each runs.
    std::vector<CpuSet> gpu_threads;  ///< GPU by GPU: one thread each, or one for each stream.
    bool crowded = false;             ///< Some core has more than one polling thread.
};

/// Ranks that may use the same cores divide them. Here a claim's `gpus` are those that it uses.
CoreShare divide_cores(const std::vector<Claim>& claims, int rank);

}  // namespace inlay
