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
    /// Collective. Where its workers are gone, the result is never destroyed.
    static std::shared_ptr<Session> start(EngineOptions options, Communicator ranks,
                                          std::optional<Index> tile_width = {});
    /// The same for a Runtime, once the variables have been read.
    static std::shared_ptr<Session> start(const Options& options, bool follows_blas = false);
    /// The one that is running, if any.
    static std::shared_ptr<Session> current();

    Session(EngineOptions options, Communicator ranks, std::optional<Index> width);
    /// Null if the workers are there. Otherwise, words such as "in a forked child".
    [[nodiscard]] const char* without_workers() const;
    /// Ends a use of the registration, while the engine is awake.
    void release(const Registry::Entry& registration);

    Engine engine;
    std::optional<Index> tile_width;
    /// The same on all ranks, as the tiles of a distributed matrix must be.
    int most_cores = 0;
    int most_gpus = 0;
    double width_factor = 1;  ///< Of the GPUs, in FP64.
    /// Below this, CUDA's own copy of pageable memory is as quick as a mirror.
    double least_mirrored_bytes = engine.gpu_count() > 0 ? 4 << 20 : HUGE_VAL;
    std::atomic<void*> callers_stream = nullptr;
    std::atomic_flag told_of_tf32;

    /// Held from a call's first look at the registry until it is queued, so that both have one
    /// order.
    std::mutex mutex;
    Registry registry;
    Submitter submitter;
    std::atomic<Index> last_to_write_pivots = -1;  ///< That call's ticket.

private:
    pid_t process_;
};

/// Throws unless this thread may make a call on the runtime.
std::shared_ptr<Session> usable_session(const Runtime& runtime);

/// For a rank that cannot start a runtime with these options. It throws on all.
[[noreturn]] void refuse_to_start(const Options& options, const Error& cause);

}  // namespace inlay::detail
