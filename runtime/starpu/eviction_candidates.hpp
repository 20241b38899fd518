#pragma once

#include <map>
#include <set>

#include "runtime/starpu/buffer.hpp"

namespace inlay {

class SubmittedTask;

/// The buffers that tasks have brought to the GPUs, from which a policy may choose a victim.
class EvictionCandidates {
public:
    /// The task will run on this GPU: it has been reserved there, or a worker has `taken` it.
    void claim(const SubmittedTask& task, int gpu, bool taken);
    void release(const SubmittedTask& task) { claims_.erase(&task); }

    /// Every buffer that is known to have been on the GPU, the longest unused first. Dropping the
    /// last owner of one calls StarPU, so the caller keeps these until it holds no lock.
    [[nodiscard]] std::vector<std::shared_ptr<Buffer>> known_on(int gpu);
    /// Those of them that can leave. There are none if no claimed task lacks room, as it is then
    /// only a prefetch that does.
    [[nodiscard]] std::vector<const sched::Data*> among(
        int gpu, const std::vector<std::shared_ptr<Buffer>>& known) const;

private:
    struct Claim {
        int gpu;
        bool taken;
    };
    struct LastUse {
        std::weak_ptr<Buffer> buffer;
        Index turn;
    };
    void forget_the_dead();

    std::map<const SubmittedTask*, Claim> claims_;
    std::map<std::pair<int, Index>, LastUse> uses_;  // by GPU and buffer
    Index turn_ = 0;
    std::size_t alive_at_last_count_ = 0;
};

}  // namespace inlay
