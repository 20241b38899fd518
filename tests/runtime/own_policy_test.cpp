#include "runtime/policies/own_policy.hpp"

#include <deque>

#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

/// Workers 0 and 1 are cores; then come the urgent and the bulk stream of each of two GPUs.
struct FakeMachine final : sched::Machine {
    std::vector<sched::Worker> all{{}, {}, {0, true}, {0, false}, {1, true}, {1, false}};
    [[nodiscard]] const std::vector<sched::Worker>& workers() const override { return all; }
    [[nodiscard]] double free_in(int /*worker*/) const override { return 0; }
    [[nodiscard]] std::string option(const std::string& /*key*/,
                                     const std::string& fallback) const override {
        return fallback;
    }
};

struct FakeTask final : sched::Task {
    double on_core = 0;
    double on_gpu = 0;
    double to_host = 0;
    std::optional<int> home;
    bool more_follow = false;

    [[nodiscard]] std::vector<sched::Summary> successors() const override { return {}; }
    [[nodiscard]] bool has_successors() const override { return more_follow; }
    [[nodiscard]] bool can_run(int worker) const override {
        return worker < 2 || (worker % 2 == 0) == urgent;
    }
    [[nodiscard]] double seconds(int worker) const override {
        return worker < 2 ? on_core : on_gpu;
    }
    [[nodiscard]] double transfer_seconds(int worker) const override {
        return worker < 2 ? to_host : 0;
    }
    [[nodiscard]] std::optional<int> home_gpu() const override { return home; }
    void prefetch(int /*worker*/) override {}
};

class OwnPolicy : public testing::Test {
protected:
    sched::Task* ready(double on_core, double on_gpu, std::optional<int> home = {},
                       int priority = 0, bool urgent = false) {
        FakeTask& task = tasks.emplace_back();
        std::tie(task.on_core, task.on_gpu, task.home, task.priority, task.urgent) =
            std::tie(on_core, on_gpu, home, priority, urgent);
        task.to_host = home ? 1e-3 : 0;
        policy->ready(task);
        return &task;
    }

    FakeMachine machine;
    std::deque<FakeTask> tasks;
    std::unique_ptr<sched::Policy> policy = make_own_policy(machine);
};

TEST_F(OwnPolicy, AGpuSizedTaskNeverGoesToAnIdleCore) {
    for (int i = 0; i < 500; ++i) ready(4, 0.003);
    EXPECT_EQ(policy->idle(0), nullptr);
    EXPECT_EQ(policy->idle(3), &tasks[0]);
    EXPECT_EQ(policy->idle(5), &tasks[1]);
}

TEST_F(OwnPolicy, ATaskFollowsItsData) {
    const sched::Task* on_host = ready(1e-6, 20e-6);
    const sched::Task* on_second_gpu = ready(1e-6, 20e-6, 1);
    EXPECT_EQ(policy->idle(3), nullptr);
    EXPECT_EQ(policy->idle(1), on_host);
    EXPECT_EQ(policy->idle(5), on_second_gpu);
}

TEST_F(OwnPolicy, TheCriticalPathOvertakes) {
    const std::array queued{ready(9, 1e-3, 0, 1), ready(9, 1e-3, 0, 5), ready(9, 1e-3, 0, 1),
                            ready(9, 1e-3, 0, 0, true)};
    EXPECT_EQ(policy->idle(2), queued[3]);
    for (const int next : {1, 0, 2}) EXPECT_EQ(policy->idle(3), queued.at(next));
    EXPECT_EQ(policy->idle(3), nullptr);
}

TEST_F(OwnPolicy, ACapableCoreTakesWhatTheGpuWouldReachLast) {
    for (int priority = 0; priority < 4; ++priority) ready(5e-3, 1e-3, 0, priority);
    EXPECT_EQ(policy->idle(0), nullptr);
    for (int priority = 4; priority < 20; ++priority) ready(5e-3, 1e-3, 0, priority);
    EXPECT_EQ(policy->idle(0), &tasks.front());
}

TEST_F(OwnPolicy, ACoreMayOutlastTheGpusQueueOnlyIfMoreWorkFollows) {
    for (int priority = 0; priority < 10; ++priority) ready(20e-3, 1e-3, 0, priority);
    EXPECT_EQ(policy->idle(0), nullptr);
    tasks[1].more_follow = true;
    EXPECT_EQ(policy->idle(0), &tasks[1]);
}

}  // namespace
}  // namespace inlay::test
