// A plug-in that makes the mistake named by its option.

#include <stdexcept>

#include "inlay/policy.hpp"

class Faulty : public inlay::sched::Policy {
public:
    explicit Faulty(const inlay::sched::Machine& machine)
        : mistake_(machine.option("mistake", "")) {}

    void ready(inlay::sched::Task& task) override {
        if (mistake_ == "throw" && !task.successors().empty())
            throw std::runtime_error("as planned");
        if (mistake_ != "strand") ready_.push_back(&task);
        if (mistake_ == "repeat") ready_.push_back(&task);
    }
    inlay::sched::Task* idle(int /*worker*/) override {
        if (ready_.empty()) return nullptr;
        inlay::sched::Task* const task = ready_.back();
        ready_.pop_back();
        return task;
    }

private:
    std::string mistake_;
    std::vector<inlay::sched::Task*> ready_;
};

INLAY_POLICY(Faulty)
