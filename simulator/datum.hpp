#pragma once

#include <map>

#include "runtime/starpu/buffer.hpp"
#include "simulator/clock.hpp"

namespace inlay::simulator {

class Memories;
struct Operation;

/// The order in which a link takes copies.
struct Turn {
    enum class Need { now, reserved, when_idle };

    Need need = Need::now;
    int lateness = 0;  ///< The priority, negated.
    Index number = 0;

    friend auto operator<=>(const Turn&, const Turn&) = default;
};

/// A buffer with no entries, and what is known of its copies.
// NOLINTNEXTLINE(misc-multiple-inheritance): the second base is only plumbing
class Datum final : public Buffer, public std::enable_shared_from_this<Datum> {
public:
    struct Copy {
        bool allocated = false;
        bool valid = false;
        bool arriving = false;
        bool leaving = false;  ///< It goes once the host has the entries.
        int pins = 0;          ///< Running tasks and copies need it.
        int holds = 0;         ///< Reserved tasks will.
        Index used_at = 0;
        std::optional<std::pair<int, Turn>> queued;  ///< On the link from this memory.
        std::vector<Clock::Step> waiters;
    };

    Datum(Memories& memories, Shape shape, std::size_t entry_bytes, int preferred_gpu,
          std::function<void()> on_release);
    ~Datum() override;

    /// Policies get constant operands, and the simulator takes them back.
    static Datum& of(const sched::Data* data) {
        return const_cast<Datum&>(static_cast<const Datum&>(*data));
    }

    [[nodiscard]] bool valid_in(sched::Memory memory) const override;
    [[nodiscard]] bool on_its_way_to(sched::Memory memory) const override;
    void evict_from_gpus() override;

    /// On a GPU, or on the host with `no_gpu`.
    [[nodiscard]] Copy& on(int gpu) { return copies_[gpu + 1]; }
    [[nodiscard]] const Copy& on(int gpu) const { return copies_[gpu + 1]; }

    Index writes = 0;
    /// Those that have not ended, and that the next operation may have to follow.
    Operation* writer = nullptr;
    std::map<Index, Operation*> readers;

private:
    Memories& memories_;
    std::vector<Copy> copies_;
};

}  // namespace inlay::simulator
