// They follow the behaviour of StarPU 1.4's, with the workers that the runtime offers to those.

#include "simulator/starpu_policies.hpp"

#include <cmath>

namespace inlay::simulator {
namespace {

using TaskQueue = std::multimap<int, sched::Task*, std::greater<>>;

/// Each task is offered one stream of a GPU, and no core that would take far longer.
class Offered : public sched::Policy {
protected:
    explicit Offered(const sched::Machine& machine) : machine_(machine) {
        for (int worker = 0; worker < std::ssize(machine.workers()); ++worker) {
            is_offered_.push_back(!machine.workers()[worker].gpu ||
                                  machine.first_like(worker) == worker);
            if (machine.workers()[worker].gpu == 0) first_gpu_ = worker;
        }
    }

    [[nodiscard]] int worker_count() const { return int(is_offered_.size()); }
    [[nodiscard]] bool may_run(const sched::Task& task, int worker) const {
        constexpr double tolerable_slowdown = 100;
        if (!is_offered_[worker] || !task.can_run(worker)) return false;
        return machine_.workers()[worker].gpu || !first_gpu_ ||
               task.seconds(worker) <= tolerable_slowdown * task.seconds(*first_gpu_);
    }
    [[nodiscard]] TaskQueue::iterator first_for(int worker, TaskQueue& queue) const {
        if (!is_offered_[worker]) return queue.end();
        return std::ranges::find_if(
            queue, [&](const auto& entry) { return may_run(*entry.second, worker); });
    }

    const sched::Machine& machine_;

private:
    std::vector<bool> is_offered_;
    std::optional<int> first_gpu_;
};

/// `eager` and `prio`: one queue for all, and no prefetching.
class CentralQueue : public Offered {
public:
    CentralQueue(const sched::Machine& machine, bool sorted) : Offered(machine), sorted_(sorted) {}

    void ready(sched::Task& task) override { queue_.emplace(sorted_ ? task.priority : 0, &task); }
    sched::Task* idle(int worker) override {
        const auto first = first_for(worker, queue_);
        return first == queue_.end() ? nullptr : queue_.extract(first).mapped();
    }

private:
    bool sorted_;
    TaskQueue queue_;
};

/// `lws` and `ws`: a task joins the queue of the worker that released it, or else goes round. An
/// idle worker steals from the nearest that has work, which is the next by number.
class WorkStealing : public Offered {
public:
    explicit WorkStealing(const sched::Machine& machine)
        : Offered(machine), queues_(worker_count()) {}

    void ready(sched::Task& task) override { released_.push_back(&task); }
    void finished(sched::Task& /*task*/, int worker) override { deal(worker); }

    sched::Task* idle(int worker) override {
        deal({});
        for (int step = 0; step < worker_count(); ++step) {
            TaskQueue& queue = queues_[(worker + step) % worker_count()];
            const auto first = first_for(worker, queue);
            if (first != queue.end()) return queue.extract(first).mapped();
        }
        return nullptr;
    }

private:
    void deal(std::optional<int> releaser) {
        for (sched::Task* const task : std::exchange(released_, {})) {
            const bool stays = releaser && may_run(*task, *releaser);
            while (!stays && !may_run(*task, last_dealt_ = (last_dealt_ + 1) % worker_count())) {
            }
            queues_[stays ? *releaser : last_dealt_].emplace(task->priority, task);
        }
    }

    std::vector<TaskQueue> queues_;
    std::vector<sched::Task*> released_;
    int last_dealt_ = 0;
};

/// The dm family: a ready task goes to the worker with the least `alpha` times its expected end
/// plus `beta` times its transfers, and is fetched there at once.
class DequeModel : public Offered {
public:
    struct Variant {
        bool data_aware = true;
        bool sorted = false;       ///< Each queue is by priority.
        bool ready_first = false;  ///< Among the foremost, the task that lacks least goes first.
        bool sorted_decision =
            false;  ///< A task's expected end leaves out those that it will pass.
    };

    DequeModel(const sched::Machine& machine, Variant variant)
        : Offered(machine),
          variant_(variant),
          alpha_(variant.data_aware ? weight_option(machine, "alpha", 1) : 1),
          beta_(variant.data_aware ? weight_option(machine, "beta", 1) : 0),
          queues_(worker_count()) {}

    void ready(sched::Task& task) override {
        int best = 0;
        double best_fitness = HUGE_VAL;
        double best_length = 0;
        for (int worker = 0; worker < worker_count(); ++worker) {
            if (!may_run(task, worker)) continue;
            const double transfer = variant_.data_aware ? task.transfer_seconds(worker) : 0;
            const double start =
                std::max(machine_.free_in(worker) + ahead_of(task, worker), transfer);
            const double fitness = alpha_ * (start + task.seconds(worker)) + beta_ * transfer;
            if (fitness >= best_fitness) continue;
            best = worker;
            best_fitness = fitness;
            best_length = task.seconds(worker) + std::max(0.0, transfer - machine_.free_in(worker) -
                                                                   queues_[worker].seconds);
        }
        queues_[best].entries.emplace(variant_.sorted ? task.priority : 0,
                                      Entry{&task, best_length});
        queues_[best].seconds += best_length;
        task.reserve(best);
    }

    sched::Task* idle(int worker) override {
        auto& [entries, seconds] = queues_[worker];
        if (entries.empty()) return nullptr;
        const auto next = variant_.ready_first ? readiest(entries, worker) : entries.begin();
        const Entry entry = entries.extract(next).mapped();
        seconds = entries.empty() ? 0 : seconds - entry.seconds;
        return entry.task;
    }

private:
    struct Entry {
        sched::Task* task;
        double seconds;  // with the part of its transfers that nothing hides
    };
    using Entries = std::multimap<int, Entry, std::greater<>>;
    struct Queue {
        Entries entries;
        double seconds = 0;
    };

    [[nodiscard]] double ahead_of(const sched::Task& task, int worker) const {
        const auto& [entries, seconds] = queues_[worker];
        if (!variant_.sorted_decision) return seconds;
        double ahead = 0;
        for (auto entry = entries.begin(); entry != entries.upper_bound(task.priority); ++entry)
            ahead += entry->second.seconds;
        return ahead;
    }

    [[nodiscard]] Entries::iterator readiest(Entries& entries, int worker) const {
        const sched::Memory memory = machine_.workers()[worker].gpu;
        const int foremost = entries.begin()->second.task->priority;
        auto best = entries.begin();
        std::pair least(HUGE_VAL, HUGE_VAL);  // bytes that are not there, and not on their way
        for (auto entry = best; entry != entries.end() && least.first > 0; ++entry) {
            const sched::Task& task = *entry->second.task;
            if (task.priority < foremost && variant_.sorted) break;
            if (task.priority < foremost) continue;
            std::pair lacking(0.0, 0.0);
            for (const auto& [data, mode] : task.operands()) {
                if (mode == Mode::write || data->valid_in(memory)) continue;
                lacking.first += double(data->bytes());
                if (!data->on_its_way_to(memory)) lacking.second += double(data->bytes());
            }
            if (lacking < least) std::tie(least, best) = std::tie(lacking, entry);
        }
        return best;
    }

    Variant variant_;
    double alpha_;
    double beta_;
    std::vector<Queue> queues_;
};

template <class Policy>
PolicyMaker maker_of(auto... arguments) {
    return {.make =
                [=](const sched::Machine& machine) {
                    return std::make_unique<Policy>(machine, arguments...);
                },
            .needs_dependencies = false,
            .has_optional_hooks = false};
}

}  // namespace

const std::map<std::string, PolicyMaker>& rewritten_policies() {
    using Variant = DequeModel::Variant;
    static const std::map<std::string, PolicyMaker> all{
        {"eager", maker_of<CentralQueue>(false)},
        {"prio", maker_of<CentralQueue>(true)},
        {"lws", maker_of<WorkStealing>()},
        {"ws", maker_of<WorkStealing>()},
        {"dm", maker_of<DequeModel>(Variant{.data_aware = false})},
        {"dmda", maker_of<DequeModel>(Variant{})},
        {"dmdap", maker_of<DequeModel>(Variant{.sorted = true})},
        {"dmdar", maker_of<DequeModel>(Variant{.ready_first = true})},
        {"dmdas", maker_of<DequeModel>(Variant{.sorted = true, .ready_first = true})},
        {"dmdasd", maker_of<DequeModel>(
                       Variant{.sorted = true, .ready_first = true, .sorted_decision = true})}};
    return all;
}

}  // namespace inlay::simulator
