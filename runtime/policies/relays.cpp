#include "runtime/policies/relays.hpp"

#include <algorithm>

namespace inlay {

Relays::Relays(const sched::Machine& machine, int core)
    : machine_(machine),
      core_(core),
      in_use_(core >= 0 && help_on(machine)),
      bus_(in_use_ ? machine.link_rate(0, sched::host) : 0),
      seconds_held_(machine.workers().size()) {}

bool Relays::hold(Placed placed) {
    sched::Task& task = *placed.task;
    const sched::Memory gpu = machine_.workers()[placed.worker].gpu;
    if (!in_use_ || !gpu) return false;
    for (const auto& [data, mode] : task.operands()) {
        if (mode != Mode::read || !is_worth_a_wait(*data, placed) || data->valid_in(gpu) ||
            data->on_its_way_to(gpu) || data->valid_in(sched::host))
            continue;
        auto relay = std::ranges::find(relays_, data, &Relay::data);
        if (relay == relays_.end()) {
            const bool goes_straight = task.urgent && !is_moving(*data);
            if (goes_straight || !send_on(*data, task)) continue;
            relay = relays_.insert(relay, {data, {}});
        }
        relay->held.push_back(placed);
        seconds_held_[placed.worker] += task.seconds(placed.worker);
        return true;
    }
    return false;
}

std::vector<Relays::Placed> Relays::release(bool all) {
    std::vector<Placed> released;
    std::erase_if(relays_, [&](const Relay& relay) {
        if (!all && !relay.data->valid_in(sched::host) &&
            send_on(*relay.data, *relay.held.front().task))
            return false;
        released.insert(released.end(), relay.held.begin(), relay.held.end());
        return true;
    });
    for (const auto& [task, worker] : released) seconds_held_[worker] -= task->seconds(worker);
    return released;
}

// A task that is held may be let go as late as another's end.
bool Relays::is_worth_a_wait(const sched::Data& data, Placed placed) const {
    constexpr double least_seconds = 1e-4;  // a few starts of a task
    const double crossing = double(data.bytes()) / bus_;
    return crossing > least_seconds &&
           machine_.gpu_count() * crossing > placed.task->seconds(placed.worker);
}

bool Relays::is_moving(const sched::Data& data) const {
    for (int gpu = 0; gpu < machine_.gpu_count(); ++gpu) {
        if (data.on_its_way_to(gpu)) return true;
    }
    return data.on_its_way_to(sched::host);
}

// Two copies at once would share the bus, so the one to the host waits for any that has begun.
// It is false if nothing moves, as the runtime may decline the hint.
bool Relays::send_on(const sched::Data& data, sched::Task& reader) const {
    if (is_moving(data)) return true;
    reader.prefetch_operand(data, core_);
    return data.on_its_way_to(sched::host);
}

}  // namespace inlay
