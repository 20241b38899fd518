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
    /// Of the tasks that one of this priority would wait for. Where they are many, of all.
    [[nodiscard]] double seconds_before(int priority) const {
        constexpr int most_counted = 256;
        double sum = 0;
        for (int counted = 0; const auto& [its, entry] : entries) {
            if (its < priority) break;
            if (++counted > most_counted) return seconds_;
            sum += entry.seconds;
        }
        return sum;
    }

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

class OwnPolicy : public sched::Policy {
public:
    explicit OwnPolicy(const sched::Machine& machine)
        : machine_(machine),
          several_gpus_(machine.gpu_count() > 1),
          fast_peers_(several_gpus_ &&
                      machine.link_rate(0, 1) > 2 * machine.link_rate(sched::host, 0)),
          queues_(machine.workers().size()) {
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
        const bool moves = may_move(task);
        const int worker = moves ? least_costly(task, choose(task)) : choose(task);
        queues_[worker].push(task, task.seconds(worker));
        if (moves) return task.reserve(worker);
        if (gpu_leaders_.empty()) return;
        if (!several_gpus_ || worker == core_) return task.prefetch(worker);
        weigh_against_the_bus(task, worker);
        may_go_to_cores(task, worker) ? task.prefetch(worker) : task.reserve(worker);
    }

    sched::Task* idle(int worker) override {
        Queue& queue = queues_[leaders_[worker]];
        const sched::Memory gpu = machine_.workers()[worker].gpu;
        if (queue.entries.empty()) return gpu ? take_from_the_cores(worker) : take_from_a_gpu();
        if (!gpu || !several_gpus_) return queue.take_first();
        // Long tasks that share a GPU both end late, and so the transfers for the next start late.
        const auto next = first_with_operands(queue, *gpu);
        return worker == leaders_[worker] || next->second.seconds < long_task ? queue.take(next)
                                                                              : nullptr;
    }

private:
    [[nodiscard]] double finish_on_gpu(const sched::Task& task, int worker) const {
        return queues_[worker].seconds() + task.transfer_seconds(worker) + task.seconds(worker);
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
        if (const auto dealt = task.home_gpu(); dealt || !several_gpus_) return dealt;
        for (const auto& [data, mode] : task.operands()) {
            for (int gpu = 0; mode == Mode::readwrite && gpu < machine_.gpu_count(); ++gpu) {
                if (data->valid_in(gpu)) return gpu;
            }
        }
        return {};
    }

    [[nodiscard]] int choose(const sched::Task& task) const {
        int best = core_;
        const std::optional<int> home_gpu = home_of(task);
        for (const int worker : gpu_leaders_) {
            if (!task.can_run(worker)) continue;
            const bool home = machine_.workers()[worker].gpu == home_gpu;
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

    /// A task that is kept off the cores belongs to a plan, which expects it on its home GPU.
    [[nodiscard]] bool may_move(const sched::Task& task) const {
        if (!fast_peers_ || core_ < 0 || !task.can_run(core_)) return false;
        for (int gpu = 0; gpu < machine_.gpu_count(); ++gpu) {
            if (double(machine_.used(gpu)) > fullest * double(machine_.capacity(gpu))) return false;
        }
        return true;
    }

    /// Where the largest operand that it updates now lies, so that a tile that has moved stays.
    [[nodiscard]] int holder_of(const sched::Task& task, int dealt) const {
        const sched::Data* largest = nullptr;
        for (const auto& [data, mode] : task.operands()) {
            if (mode == Mode::readwrite && (largest == nullptr || data->bytes() > largest->bytes()))
                largest = data;
        }
        const auto holds = [&](int worker) {
            return task.can_run(worker) && largest->valid_in(machine_.workers()[worker].gpu);
        };
        if (largest == nullptr || holds(dealt)) return dealt;
        const auto gpu = std::ranges::find_if(gpu_leaders_, holds);
        return gpu != gpu_leaders_.end() ? *gpu : holds(core_) ? core_ : dealt;
    }

    [[nodiscard]] double wait_for(int leader, int priority) const {
        double seconds = queues_[leader].seconds_before(priority);
        for (int worker = 0; worker < std::ssize(leaders_); ++worker) {
            if (leaders_[worker] == leader) seconds += machine_.free_in(worker);
        }
        return leader == core_ ? seconds / cores_ : seconds;
    }

    /// Where it would end first, with a charge for the links that a move takes from other tasks.
    [[nodiscard]] int least_costly(const sched::Task& task, int dealt) const {
        const int holder = holder_of(task, dealt);
        const auto cost = [&](int worker) {
            const double transfer = task.transfer_seconds(worker);
            const double charge = worker == holder  ? 0
                                  : worker == core_ ? charge_to_cores
                                                    : charge_to_gpu;
            return std::max(wait_for(worker, task.priority), transfer) + task.seconds(worker) +
                   charge * transfer;
        };
        std::pair best(cost(holder), holder);
        const auto weigh = [&](int worker) {
            if (worker == holder || !task.can_run(worker)) return;
            if (const double its = cost(worker); its < best.first) best = {its, worker};
        };
        for (const int worker : gpu_leaders_) weigh(worker);
        if (dealt == core_ || cores_could_help(task, dealt)) weigh(core_);
        return best.second;
    }

    [[nodiscard]] bool cores_could_help(const sched::Task& task, int gpu_worker) const {
        return cores_ * task.seconds(gpu_worker) >
               least_share * machine_.gpu_count() * task.seconds(core_);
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

    /// Several GPUs need their links for each other, so cores get only work that is slow to do.
    [[nodiscard]] bool may_go_to_cores(const sched::Task& task, int gpu_worker) const {
        if (several_gpus_ && work_over_moving_ < least_work_over_moving) return false;
        return core_ >= 0 && !task.urgent && task.can_run(core_) &&
               cores_could_help(task, gpu_worker);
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
    static constexpr double fullest = 0.75;  // beyond it, a tile that moves may push another out
    // These are from sweeps of the simulator, on 2 to 8 GPUs.
    static constexpr double charge_to_gpu = 2;
    static constexpr double charge_to_cores = 1;
    static constexpr double least_work_over_moving = 1.0 / 3;
    static constexpr double long_task = 1e-3;

    const sched::Machine& machine_;
    bool several_gpus_;
    bool fast_peers_;           // the GPUs have links of their own, such as NVLink
    std::vector<int> leaders_;  // like workers share the queue of the first of them
    std::vector<int> gpu_leaders_;
    std::vector<Queue> queues_;
    int core_ = -1;
    int cores_ = 0;
    double work_over_moving_ = 0;
};

}  // namespace

std::unique_ptr<sched::Policy> make_own_policy(const sched::Machine& machine) {
    for (int worker = 0; machine.gpu_count() == 0 && worker < std::ssize(machine.workers());
         ++worker) {
        if (machine.numa_node(worker) > 0) return std::make_unique<NumaPolicy>(machine);
    }
    return std::make_unique<OwnPolicy>(machine);
}

}  // namespace inlay
