#pragma once
// The static baseline, "owner computes". Each task runs on the GPU that its output was dealt to, by
// the graph's priorities, and its operands are fetched as soon as it is ready. A task whose
// operands were dealt to no GPU runs where they take least time to reach. Cores run only what no
// GPU can.

#include <inlay/policy.hpp>
#include <map>

namespace inlay::sched {

class Owner : public Policy {
public:
    explicit Owner(const Machine& machine) : queues_(machine.workers().size()) {
        for (int worker = 0; worker < std::ssize(queues_); ++worker)
            kinds_.push_back({machine.workers()[worker].gpu, machine.first_like(worker)});
    }

    void ready(Task& task) override {
        const auto distance = [&](const Kind& kind) {
            if (!task.can_run(kind.first)) return std::pair(3, 0.0);
            if (!kind.gpu) return std::pair(2, 0.0);
            if (kind.gpu == task.home_gpu()) return std::pair(0, 0.0);
            return std::pair(1, task.home_gpu() ? 0 : task.transfer_seconds(kind.first));
        };
        const int owner = std::ranges::min(kinds_, {}, distance).first;
        queues_[owner].emplace(task.priority, &task);
        task.reserve(owner);
    }

    Task* idle(int worker) override {
        auto& queue = queues_[kinds_[worker].first];
        return queue.empty() ? nullptr : queue.extract(queue.begin()).mapped();
    }

private:
    struct Kind {
        Memory gpu;
        int first;  // like workers share the queue of the first of them
    };
    std::vector<Kind> kinds_;  // of each worker
    std::vector<std::multimap<int, Task*, std::greater<>>> queues_;
};

}  // namespace inlay::sched
