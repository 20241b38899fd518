// Gives each task to the worker that would finish it first. Each runs its own tasks by priority.

#include <inlay/policy.hpp>
#include <map>

using inlay::sched::Machine;
using inlay::sched::Task;

class EarliestFinish : public inlay::sched::Policy {
public:
    explicit EarliestFinish(const Machine& machine)
        : machine_(machine),
          transfer_weight_(std::stod(machine.option("transfer_weight", "1"))),
          queues_(machine.workers().size()),
          backlog_(queues_.size()) {}

    void ready(Task& task) override {
        int best = -1;
        for (int worker = 0; worker < std::ssize(queues_); ++worker) {
            if (task.can_run(worker) && (best < 0 || finish(task, worker) < finish(task, best)))
                best = worker;
        }
        queues_[best].emplace(task.priority, &task);
        backlog_[best] += task.seconds(best);
        task.prefetch(best);
    }

    Task* idle(int worker) override {
        if (queues_[worker].empty()) return nullptr;
        Task* task = queues_[worker].extract(queues_[worker].begin()).mapped();
        backlog_[worker] -= task->seconds(worker);
        return task;
    }

private:
    [[nodiscard]] double finish(const Task& task, int worker) const {
        return machine_.free_in(worker) + backlog_[worker] +
               transfer_weight_ * task.transfer_seconds(worker) + task.seconds(worker);
    }

    const Machine& machine_;
    double transfer_weight_;
    std::vector<std::multimap<int, Task*, std::greater<>>> queues_;
    std::vector<double> backlog_;
};

INLAY_POLICY(EarliestFinish)
