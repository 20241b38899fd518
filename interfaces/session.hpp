#pragma once

#include <sys/types.h>

#include <cmath>

#include "inlay/runtime.hpp"
#include "interfaces/registry.hpp"
#include "interfaces/submitter.hpp"

namespace inlay::detail {

/// What stands behind a Runtime.
class Session {
public:
    /// Collective. In a forked child the result is left as it is, as its threads are gone.
    static std::shared_ptr<Session> start(EngineOptions options, Communicator ranks,
                                          std::optional<Index> tile_width = {});

    Session(EngineOptions options, Communicator ranks, std::optional<Index> width);
    [[nodiscard]] bool forked() const;

    Engine engine;
    std::optional<Index> tile_width;
    /// The same on all ranks, as the tiles of a distributed matrix must be.
    int most_cores = 0;
    int most_gpus = 0;
    /// Below this, CUDA's own copy of pageable memory is as quick as a mirror.
    double least_mirrored_bytes = engine.gpu_count() > 0 ? 4 << 20 : HUGE_VAL;
    std::atomic<void*> callers_stream = nullptr;
    std::atomic_flag told_of_tf32;

    /// Held from a call's first claim until it is queued, so that both have one order.
    std::mutex mutex;
    Registry registry;
    Submitter submitter;

private:
    pid_t process_;
};

}  // namespace inlay::detail
