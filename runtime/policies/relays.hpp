#pragma once

#include <vector>

#include "inlay/policy.hpp"

namespace inlay {

/// Where GPUs reach each other by their buses, an input that many read would leave its GPU once for
/// each of them. Here it goes to the host, and each fetches it from there by its own bus. Their
/// tasks are held meanwhile, as a task that is taken fetches from wherever its inputs then are.
class Relays {
public:
    struct Placed {
        sched::Task* task;
        int worker;
    };

    /// `core` is a worker on the host, or negative if there is none.
    Relays(const sched::Machine& machine, int core);
    /// With two GPUs an input has only one other to go to, and links such as NVLink beat the bus.
    static bool help_on(const sched::Machine& machine) {
        return machine.gpu_count() > 2 &&
               machine.link_rate(0, 1) <= 2 * machine.link_rate(sched::host, 0);
    }

    /// False if the task need not wait for any input.
    bool hold(Placed placed);
    /// Gives up the tasks whose input has reached the host, or with `all`, every task.
    std::vector<Placed> release(bool all);
    /// Of the tasks that are held for this worker.
    [[nodiscard]] double seconds_held(int worker) const { return seconds_held_[worker]; }

private:
    struct Relay {
        const sched::Data* data;
        std::vector<Placed> held;
    };

    [[nodiscard]] bool is_worth_a_wait(const sched::Data& data, Placed placed) const;
    [[nodiscard]] bool is_moving(const sched::Data& data) const;
    bool send_on(const sched::Data& data, sched::Task& reader) const;

    const sched::Machine& machine_;
    int core_;
    bool in_use_;
    double bus_;
    std::vector<Relay> relays_;
    std::vector<double> seconds_held_;
};

}  // namespace inlay
