#include "runtime/policies/own_policy.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/policies/relays.hpp"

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

/// For cores alone. Each column of tiles belongs to a NUMA node. Its cores write the tiles first,
/// so the pages are there, and later find them in their own caches.
class NumaPolicy : public sched::Policy {
public:
    explicit NumaPolicy(const sched::Machine& machine) : machine_(machine) {
        for (int worker = 0; worker < std::ssize(machine.workers()); ++worker)
            turns_.push_back(machine.numa_node(worker));
        queues_.resize(std::ranges::max(turns_) + 1);
        // The nodes take turns, as often as they have cores.
        std::vector<int> cores(queues_.size());
        std::multimap<int, int> by_round;
        for (const int node : turns_) by_round.emplace(cores[node]++, node);
        std::ranges::transform(by_round, turns_.begin(), [](auto turn) { return turn.second; });
    }

    void ready(sched::Task& task) override {
        if (task.urgent || task.tile_col < 0) return anywhere_.push(task, 0);
        const int turn = turns_[homes_.size() % turns_.size()];
        queues_[homes_.try_emplace(task.tile_col, turn).first->second].push(task, 0);
    }

    /// A core takes another node's task only if it would otherwise be idle.
    sched::Task* idle(int worker) override {
        Queue* best = &better(anywhere_, queues_[machine_.numa_node(worker)]);
        if (best->entries.empty()) {
            for (Queue& queue : queues_) best = &better(*best, queue);
        }
        return best->take_first();
    }

private:
    static Queue& better(Queue& a, Queue& b) {
        if (a.entries.empty() || b.entries.empty()) return a.entries.empty() ? b : a;
        return b.entries.begin()->first > a.entries.begin()->first ? b : a;
    }

    const sched::Machine& machine_;
    std::vector<int> turns_;
    std::map<Index, int> homes_;  // by column
    std::vector<Queue> queues_;   // by node
    Queue anywhere_;
};

/// A GPU runs the tasks of the tiles that were dealt to it, and idle cores take what it would reach
/// last. Like workers share the queue of the first of them, which is their leader.
class OwnPolicy : public sched::Policy {
public:
    explicit OwnPolicy(const sched::Machine& machine)
        : machine_(machine), queues_(machine.workers().size()) {
        for (int worker = 0; worker < std::ssize(queues_); ++worker) {
            const int leader = machine.first_like(worker);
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
        int worker = worker_on(task, task.home_gpu());
        if (worker != core_ && ends_sooner_on_cores(task, worker)) worker = core_;
        queues_[worker].push(task, task.seconds(worker));
        if (!gpu_leaders_.empty()) task.prefetch(worker);
    }

    sched::Task* idle(int worker) override {
        Queue& queue = queues_[leaders_[worker]];
        if (!queue.entries.empty()) return queue.take_first();
        return machine_.workers()[worker].gpu ? take_from_the_cores(worker) : take_from_a_gpu();
    }

protected:
    // Below these, what the cores could add is less than one wrong prediction costs.
    static constexpr double least_share = 0.05;
    static constexpr double least_backlog = 0.005;

    /// The leader on that GPU, or else on the one that would end it first, or else of the cores.
    [[nodiscard]] int worker_on(const sched::Task& task, std::optional<int> gpu) const {
        int best = core_;
        for (const int worker : gpu_leaders_) {
            if (!task.can_run(worker)) continue;
            if (machine_.workers()[worker].gpu == gpu) return worker;
            if (best == core_ || finish_on_gpu(task, worker) < finish_on_gpu(task, best))
                best = worker;
        }
        return best;
    }

    [[nodiscard]] bool cores_can_run(const sched::Task& task) const {
        return core_ >= 0 && task.can_run(core_);
    }

    /// What the cores take from a GPU has to go back for the next task.
    [[nodiscard]] double round_trip(const sched::Task& task) const {
        return 2 * task.transfer_seconds(core_);
    }

    [[nodiscard]] bool cores_could_help(const sched::Task& task, int gpu_worker) const {
        return cores_ * task.seconds(gpu_worker) >
               least_share * machine_.gpu_count() * task.seconds(core_);
    }

    [[nodiscard]] virtual bool may_go_to_cores(const sched::Task& task, int gpu_worker) const {
        return !task.urgent && cores_can_run(task) && cores_could_help(task, gpu_worker);
    }

    const sched::Machine& machine_;
    std::vector<int> leaders_;  // of each worker
    std::vector<int> gpu_leaders_;
    std::vector<Queue> queues_;
    int core_ = -1;
    int cores_ = 0;

private:
    [[nodiscard]] double finish_on_gpu(const sched::Task& task, int worker) const {
        return queues_[worker].seconds() + task.transfer_seconds(worker) + task.seconds(worker);
    }

    [[nodiscard]] bool ends_sooner_on_cores(const sched::Task& task, int gpu_worker) const {
        if (!cores_can_run(task)) return false;
        const double trip = round_trip(task);
        const double alone_on_gpu = task.seconds(gpu_worker) + task.transfer_seconds(gpu_worker);
        const double on_core = queues_[core_].seconds() / cores_ + trip + task.seconds(core_);
        return trip < alone_on_gpu && on_core < queues_[gpu_worker].seconds() + alone_on_gpu;
    }

    /// A tile that moves stays for its later tasks, so the move is judged by the GPU's queue alone.
    sched::Task* take_from_a_gpu() {
        for (const int leader : gpu_leaders_) {
            Queue& queue = queues_[leader];
            if (machine_.workers()[leader].urgent || queue.seconds() < least_backlog) continue;
            auto entry = queue.entries.end();
            for (int seen = 0; seen < candidates && entry != queue.entries.begin(); ++seen) {
                const sched::Task& task = *(--entry)->second.task;
                if (may_go_to_cores(task, leader) && back_in_time(task, queue.seconds()))
                    return queue.take(entry);
            }
        }
        return nullptr;
    }

    /// A queue shows only the next task on each tile. Where more follow, the GPU stays busy longer.
    [[nodiscard]] bool back_in_time(const sched::Task& task, double backlog) const {
        constexpr double steps_in_flight = 3;
        const double spare = backlog - round_trip(task);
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
};

/// With several GPUs, the links often set the time, and no deal keeps them all busy. So a task may
/// leave its home, and its transfers are started and ordered with more care.
class PolicyForSeveralGpus final : public OwnPolicy {
public:
    explicit PolicyForSeveralGpus(const sched::Machine& machine)
        : OwnPolicy(machine), relays_(machine, core_) {}

    /// A task that is kept off the cores belongs to a plan, which expects it on its home GPU.
    void ready(sched::Task& task) override {
        const int home = worker_on(task, home_of(task));
        const int worker = home != core_ && cores_can_run(task) ? least_costly(task, home) : home;
        if (worker != core_) weigh_against_the_bus(task, worker);
        place({&task, worker});
    }

    sched::Task* idle(int worker) override {
        sched::Task* const task = next_for(worker);
        if (task != nullptr) place_relayed();
        return task;
    }

    void finished(sched::Task& /*task*/, int /*worker*/) override {
        --under_way_;
        place_relayed();
    }

protected:
    /// The GPUs need their links for each other, so idle cores take only work that is slow to do.
    [[nodiscard]] bool may_go_to_cores(const sched::Task& task, int gpu_worker) const override {
        return work_over_moving_ >= least_work_over_moving &&
               OwnPolicy::may_go_to_cores(task, gpu_worker);
    }

private:
    /// No hook tells that a copy has ended. So a task is held only while another is under way,
    /// whose start or end is the next occasion to look.
    void place(Relays::Placed placed) {
        if (under_way_ > 0 && relays_.hold(placed)) return;
        ++under_way_;
        const auto& [task, worker] = placed;
        queues_[worker].push(*task, task->seconds(worker));
        const bool may_be_taken = worker != core_ && may_go_to_cores(*task, worker);
        may_be_taken ? task->prefetch(worker) : task->reserve(worker);
    }

    void place_relayed() {
        for (const Relays::Placed& placed : relays_.release(under_way_ == 0)) place(placed);
    }

    sched::Task* next_for(int worker) {
        Queue& queue = queues_[leaders_[worker]];
        const sched::Memory gpu = machine_.workers()[worker].gpu;
        if (!gpu || queue.entries.empty()) return OwnPolicy::idle(worker);
        // Long tasks that share a GPU both end late, and so the transfers for the next start late.
        const auto next = first_with_operands(queue, *gpu);
        return worker == leaders_[worker] || next->second.seconds < long_task ? queue.take(next)
                                                                              : nullptr;
    }

    /// A task that waits for its operands holds up its stream, so one that has them goes first.
    static Queue::Entries::iterator first_with_operands(Queue& queue, int gpu) {
        constexpr int most_overtaken = 64;
        const auto is_there = [&](const sched::Use& use) {
            return use.mode == Mode::write || use.data->valid_in(gpu);
        };
        auto entry = queue.entries.begin();
        for (int seen = 0; seen < most_overtaken && entry != queue.entries.end(); ++seen, ++entry) {
            if (std::ranges::all_of(entry->second.task->operands(), is_there)) return entry;
        }
        return queue.entries.begin();
    }

    /// A temporary was dealt to no GPU, so it is at home where it lies.
    [[nodiscard]] std::optional<int> home_of(const sched::Task& task) const {
        if (const auto dealt = task.home_gpu()) return dealt;
        for (const auto& [data, mode] : task.operands()) {
            for (int gpu = 0; mode == Mode::readwrite && gpu < machine_.gpu_count(); ++gpu) {
                if (data->valid_in(gpu)) return gpu;
            }
        }
        return {};
    }

    /// Where the largest operand that it updates now lies, so that a tile that has moved stays.
    [[nodiscard]] int holder_of(const sched::Task& task, int home) const {
        const sched::Data* largest = nullptr;
        for (const auto& [data, mode] : task.operands()) {
            if (mode == Mode::readwrite && (largest == nullptr || data->bytes() > largest->bytes()))
                largest = data;
        }
        const auto holds = [&](int worker) {
            return task.can_run(worker) && largest->valid_in(machine_.workers()[worker].gpu);
        };
        if (largest == nullptr || holds(home)) return home;
        const auto gpu = std::ranges::find_if(gpu_leaders_, holds);
        return gpu != gpu_leaders_.end() ? *gpu : holds(core_) ? core_ : home;
    }

    /// All that is queued counts, as later tasks of a higher priority will come before it too.
    [[nodiscard]] double wait_for(int leader) const {
        double seconds = queues_[leader].seconds() + relays_.seconds_held(leader);
        for (int worker = leader; worker < std::ssize(leaders_); ++worker) {
            if (leaders_[worker] == leader) seconds += machine_.free_in(worker);
        }
        return leader == core_ ? seconds / cores_ : seconds;
    }

    /// They and the bus that feeds them must add enough to the GPUs' speed, or else spare the bus.
    [[nodiscard]] bool suits_cores(const sched::Task& task, int home) const {
        const double trip = round_trip(task);
        return (cores_could_help(task, home) && least_share * trip < 2 * task.seconds(home)) ||
               trip < task.seconds(home) + task.transfer_seconds(home);
    }

    /// In times the move's transfers. On a full GPU, what comes pushes as much out.
    [[nodiscard]] double charge_for(int worker) const {
        const sched::Memory gpu = machine_.workers()[worker].gpu;
        if (!gpu) return charge_to_cores;
        const bool full = double(machine_.used(gpu)) > fullest * double(machine_.capacity(gpu));
        return (full ? 2 : 1) * charge_to_gpu;
    }

    /// Where it would end first, with a charge for the links that a move takes from other tasks.
    /// To go home from the host is free, or idle GPUs would leave the cores all that lies there.
    [[nodiscard]] int least_costly(const sched::Task& task, int home) const {
        const int holder = holder_of(task, home);
        const double fetching =
            (holder == home ? share_at_home : 1) * task.transfer_seconds(holder);
        std::pair best(std::max(wait_for(holder), fetching) + task.seconds(holder), holder);
        const auto weigh = [&](int worker) {
            if (worker == holder || !task.can_run(worker)) return;
            const double wait = wait_for(worker);
            if (wait + task.seconds(worker) >= best.first) return;  // transfers are dear to find
            const double transfer = task.transfer_seconds(worker);
            const double charge = holder == core_ && worker == home ? 0 : charge_for(worker);
            const double cost = std::max(wait, transfer) + task.seconds(worker) + charge * transfer;
            if (cost < best.first) best = {cost, worker};
        };
        for (const int worker : gpu_leaders_) weigh(worker);
        if (task.seconds(core_) < best.first && suits_cores(task, home)) weigh(core_);
        return best.second;
    }

    /// Light tasks alternate with the updates on a tile, so this follows the heaviest of late.
    void weigh_against_the_bus(const sched::Task& task, int gpu_worker) {
        constexpr double fading = 0.99;
        double bytes = 0;
        for (const auto& [data, mode] : task.operands()) bytes += double(data->bytes());
        if (task.urgent || bytes == 0) return;
        const double moving =
            bytes / machine_.link_rate(machine_.workers()[gpu_worker].gpu, sched::host);
        work_over_moving_ = std::max(fading * work_over_moving_, task.seconds(gpu_worker) / moving);
    }

    // These are from sweeps of the simulator, on 2 to 8 GPUs.
    static constexpr double charge_to_gpu = 2;
    static constexpr double charge_to_cores = 1;
    static constexpr double fullest = 0.9;
    static constexpr double share_at_home = 0.5;  // of its transfers, which serve later tasks too
    static constexpr double least_work_over_moving = 1.0 / 3;
    static constexpr double long_task = 1e-3;

    Relays relays_;
    Index under_way_ = 0;  // queued or taken
    double work_over_moving_ = 0;
};

}  // namespace

std::unique_ptr<sched::Policy> make_own_policy(const sched::Machine& machine) {
    for (int worker = 0; machine.gpu_count() == 0 && worker < std::ssize(machine.workers());
         ++worker) {
        if (machine.numa_node(worker) > 0) return std::make_unique<NumaPolicy>(machine);
    }
    if (machine.gpu_count() > 1) return std::make_unique<PolicyForSeveralGpus>(machine);
    return std::make_unique<OwnPolicy>(machine);
}

}  // namespace inlay
