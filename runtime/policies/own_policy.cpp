#include "runtime/policies/own_policy.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace inlay {
namespace {

/// Tasks by priority, then by arrival, with their total time.
class Queue {
public:
    struct Entry {
        sched::Task* task;
        double seconds;
    };
    using Entries = std::multimap<int, Entry, std::greater<>>;

    void push(sched::Task& task, double seconds) {
        entries.insert({task.priority, {&task, seconds}});
        seconds_ += seconds;
    }
    sched::Task* take(Entries::iterator entry) {
        sched::Task* const task = entry->second.task;
        seconds_ = entries.size() == 1 ? 0 : seconds_ - entry->second.seconds;
        entries.erase(entry);
        return task;
    }
    sched::Task* take_first() { return entries.empty() ? nullptr : take(entries.begin()); }
    [[nodiscard]] double seconds() const { return seconds_; }

    Entries entries;

private:
    double seconds_ = 0;
};

class OwnPolicy : public sched::Policy {
public:
    explicit OwnPolicy(const sched::Machine& machine)
        : machine_(machine), queues_(machine.workers().size()) {
        for (int worker = 0; worker < std::ssize(queues_); ++worker) {
            const auto same = [&](int other) {
                const auto& workers = machine.workers();
                return workers[other].gpu == workers[worker].gpu &&
                       workers[other].urgent == workers[worker].urgent;
            };
            int leader = 0;
            while (!same(leader)) ++leader;
            leaders_.push_back(leader);
            if (machine.workers()[worker].gpu) {
                if (leader == worker) gpu_leaders_.push_back(worker);
            } else {
                core_ = leader;
                ++cores_;
            }
        }
    }

    void ready(sched::Task& task) override {
        const int worker = choose(task);
        queues_[worker].push(task, task.seconds(worker));
        if (!gpu_leaders_.empty()) task.prefetch(worker);
    }

    sched::Task* idle(int worker) override {
        if (sched::Task* task = queues_[leaders_[worker]].take_first()) return task;
        return leaders_[worker] == core_ ? take_from_a_gpu() : take_from_the_cores(worker);
    }

private:
    [[nodiscard]] double finish_on_gpu(const sched::Task& task, int worker) const {
        return queues_[worker].seconds() + task.transfer_seconds(worker) + task.seconds(worker);
    }

    [[nodiscard]] int choose(const sched::Task& task) const {
        int best = core_;
        for (const int worker : gpu_leaders_) {
            if (!task.can_run(worker)) continue;
            const bool home = machine_.workers()[worker].gpu == task.home_gpu();
            if (home || best == core_ || finish_on_gpu(task, worker) < finish_on_gpu(task, best))
                best = worker;
            if (home) break;
        }
        if (best == core_ || core_ < 0 || !task.can_run(core_)) return best;
        // What the cores take from a GPU has to go back for the next task.
        const double round_trip = 2 * task.transfer_seconds(core_);
        const bool worth_the_bus = round_trip < task.seconds(best) + task.transfer_seconds(best);
        const double on_core = queues_[core_].seconds() / cores_ + round_trip + task.seconds(core_);
        return worth_the_bus && on_core < finish_on_gpu(task, best) ? core_ : best;
    }

    /// A tile that moves stays for its later tasks, so the move is judged by the GPU's queue alone.
    sched::Task* take_from_a_gpu() {
        for (const int leader : gpu_leaders_) {
            Queue& queue = queues_[leader];
            if (machine_.workers()[leader].urgent || queue.seconds() < least_backlog) continue;
            auto entry = queue.entries.end();
            for (int seen = 0; seen < candidates && entry != queue.entries.begin(); ++seen) {
                const sched::Task& task = *(--entry)->second.task;
                const bool cores_matter =
                    cores_ * task.seconds(leader) > least_share * task.seconds(core_);
                if (!task.urgent && task.can_run(core_) && cores_matter &&
                    back_in_time(task, queue.seconds()))
                    return queue.take(entry);
            }
        }
        return nullptr;
    }

    /// A queue shows only the next task on each tile. Where more follow, the GPU stays busy longer.
    [[nodiscard]] bool back_in_time(const sched::Task& task, double backlog) const {
        constexpr double steps_in_flight = 3;
        const double spare = backlog - 2 * task.transfer_seconds(core_);
        const double seconds = task.seconds(core_);
        return seconds < spare || (seconds < steps_in_flight * spare && task.has_successors());
    }

    sched::Task* take_from_the_cores(int worker) {
        if (core_ < 0 || queues_[core_].entries.empty()) return nullptr;
        const sched::Task& task = *queues_[core_].entries.begin()->second.task;
        const bool sooner =
            task.can_run(worker) && 2 * task.transfer_seconds(worker) + task.seconds(worker) <
                                        queues_[core_].seconds() / cores_;
        return sooner ? queues_[core_].take_first() : nullptr;
    }

    static constexpr int candidates = 12;  // the last few are often thin ones that are not worth it
    // Below these, what the cores could add is less than one wrong prediction costs.
    static constexpr double least_share = 0.05;
    static constexpr double least_backlog = 0.005;

    const sched::Machine& machine_;
    std::vector<int> leaders_;  // like workers share the queue of the first of them
    std::vector<int> gpu_leaders_;
    std::vector<Queue> queues_;
    int core_ = -1;
    int cores_ = 0;
};

}  // namespace

std::unique_ptr<sched::Policy> make_own_policy(const sched::Machine& machine) {
    return std::make_unique<OwnPolicy>(machine);
}

}  // namespace inlay
