#pragma once

#include <optional>
#include <string>
#include <vector>

#include "perfmodels/store.hpp"
#include "runtime/gpu/peer_memory.hpp"
#include "runtime/machine/communicator.hpp"
#include "runtime/machine/node_division.hpp"

namespace inlay {

struct ResourceRequest {
    int cpus = automatic;  ///< CPU workers.
    int gpus = automatic;
    std::optional<std::size_t> gpu_memory;  ///< A cap on the data kept on each GPU.
    /// Inlay is the program, not a guest in one: it may widen a launcher's default binding, and
    /// keeps the calling thread on this rank's cores.
    bool owns_process = false;
    /// Unless `cpus` is given, it keeps no more cores busy than the application's BLAS would.
    bool follows_blas = false;
};

/// This rank's part of its node.
struct Resources {
    struct Gpu {
        gpu::Device device;
        std::size_t memory = 0;  ///< What this rank may fill.
        int sharers = 1;
    };

    std::string node;
    std::string processor;
    int ranks_on_node = 1;
    Communicator node_ranks;
    bool joined = false;  ///< The workers are those of a StarPU that the application started.
    CoreShare cores;
    std::vector<Gpu> gpus;
    gpu::LinkRates links;                   ///< Empty unless it has several GPUs.
    std::vector<std::string> gpu_problems;  ///< GPUs that are present but cannot be used.
    std::vector<std::string> notices;       ///< Why it has less than it might.
};

/// For each rank's cuBLAS handles, lazily loaded kernels and scratch memory.
constexpr std::size_t gpu_memory_for_libraries = std::size_t{768} << 20;

/// For a rank's outbox, where its node has other ranks.
constexpr std::size_t gpu_memory_for_messages = std::size_t{128} << 20;

/// The most that StarPU was built for.
struct WorkerLimits {
    int cpus;
    int gpus;
};

/// Collective. Throws on all ranks if one cannot have what it asks for.
Resources claim_resources(const ResourceRequest& request, WorkerLimits limits,
                          const Topology& topology, const Communicator& ranks);

/// Of a core, then of the GPUs: one if they are all alike, and else one for each. Collective.
std::vector<std::unique_ptr<DeviceModel>> load_models(const Resources& resources,
                                                      const ModelStore& store,
                                                      const Notify& notify);

}  // namespace inlay
