// A plug-in that uses all of the interface's second version, and throws if a promise is broken.
// It runs tasks in the order in which they become ready, and evicts what was used last.

#include <algorithm>
#include <list>
#include <set>
#include <stdexcept>

#include "inlay/policy.hpp"

using namespace inlay::sched;

class Probing : public Policy {
public:
    explicit Probing(const Machine& machine)
        : machine_(machine), bad_victim_(machine.option("bad_victim", "") == "yes") {}

    void submitted(Task& task) override {
        for (const inlay::Index earlier : task.predecessors())
            expect(earlier < task.id(), "predecessors have lower numbers");
        // These must be harmless though the operands may not exist yet.
        const int last = int(machine_.workers().size()) - 1;
        task.prefetch(last);
        expect(task.transfer_seconds(last) >= 0, "transfers take time");
        live_.insert(task.id());
        untaken_.insert(task.id());
        machine_.count("live", double(live_.size()));
    }

    void ready(Task& task) override {
        expect(live_.contains(task.id()), "a task is submitted before it is ready");
        for (const inlay::Index earlier : task.predecessors())
            expect(!untaken_.contains(earlier), "a ready task's predecessors have run");
        const int last = int(machine_.workers().size()) - 1;
        for (const auto& [data, mode] : task.operands()) {
            expect(data->bytes() > 0, "operands have a size");
            if (machine_.gpu_count() == 0)
                expect(mode == inlay::Mode::write || data->valid_in(host), "inputs are valid");
            task.prefetch_operand(*data, last);
        }
        ready_.push_back(&task);
    }

    Task* idle(int worker) override {
        const auto first =
            std::ranges::find_if(ready_, [&](const Task* task) { return task->can_run(worker); });
        if (first == ready_.end()) return nullptr;
        Task* const task = *first;
        ready_.erase(first);
        untaken_.erase(task->id());
        return task;
    }

    void finished(Task& task, int /*worker*/) override {
        live_.erase(task.id());
        if (live_.empty()) machine_.mark("<all> \"done\"");
    }

    const Data* victim(int gpu, std::span<const Data* const> candidates) override {
        expect(machine_.used(gpu) > machine_.capacity(gpu) / 2, "a victim leaves a full GPU");
        machine_.count("victim", machine_.link_rate(host, gpu));
        return bad_victim_ ? reinterpret_cast<const Data*>(this) : candidates.back();
    }

private:
    static void expect(bool holds, const char* promise) {
        if (!holds) throw std::logic_error(promise);
    }

    const Machine& machine_;
    bool bad_victim_;
    std::set<inlay::Index> live_;
    std::set<inlay::Index> untaken_;
    std::list<Task*> ready_;
};

INLAY_POLICY(Probing)
