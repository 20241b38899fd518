#include "runtime/policies/own_policy.hpp"

#include "tests/support/fake_machine.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

class OwnPolicy : public testing::Test {
protected:
    sched::Task* ready(double on_core, double on_gpu, std::optional<int> home = {},
                       int priority = 0, bool urgent = false) {
        FakeTask& task = tasks.emplace_back();
        std::tie(task.on_core, task.on_gpu, task.home, task.priority, task.urgent) =
            std::tie(on_core, on_gpu, home, priority, urgent);
        task.uses = {{&tile, Mode::readwrite}};
        task.to_host = home ? 1e-3 : 0;
        policy->ready(task);
        return &task;
    }

    FakeMachine machine;
    FakeData tile;
    std::deque<FakeTask> tasks;
    std::unique_ptr<sched::Policy> policy = make_own_policy(machine);
};

TEST_F(OwnPolicy, AGpuSizedTaskNeverGoesToAnIdleCore) {
    for (int i = 0; i < 500; ++i) ready(4, 0.003);
    EXPECT_EQ(policy->idle(0), nullptr);
    EXPECT_EQ(policy->idle(3), &tasks[0]);
    EXPECT_EQ(policy->idle(5), &tasks[1]);
}

// Workers 0 and 2 are on one NUMA node, and 1 and 3 on the other.
TEST(OwnPolicyOnCores, AColumnStaysOnItsNumaNodeUnlessAnotherIsIdle) {
    FakeMachine machine;
    machine.all = {{}, {}, {}, {}};
    const auto policy = make_own_policy(machine);
    std::deque<FakeTask> tasks;
    for (const Index col : {4, 8, 4, 8, 8, -1}) {
        FakeTask& task = tasks.emplace_back();
        task.tile_col = col;
        task.priority = col < 0 ? 1 : -int(tasks.size());
        policy->ready(task);
    }
    for (const auto& [worker, task] : {std::pair{1, 5}, {1, 1}, {3, 3}, {2, 0}, {0, 2}, {0, 4}})
        EXPECT_EQ(policy->idle(worker), &tasks[task]);
    EXPECT_EQ(policy->idle(1), nullptr);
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
    for (int priority = 0; priority < 10; ++priority) ready(15e-3, 1e-3, 0, priority);
    EXPECT_EQ(policy->idle(0), nullptr);
    tasks[1].more_follow = true;
    EXPECT_EQ(policy->idle(0), &tasks[1]);
}

TEST_F(OwnPolicy, WorkThatIsQuickerThanItsTransfersStaysOnItsGpu) {
    for (int i = 0; i < 2000; ++i) ready(2e-5, 1e-5, 0);  // its tile takes 1e-4 to move
    EXPECT_EQ(policy->idle(0), nullptr);
    EXPECT_EQ(tasks.front().reserved_for, 3);
}

TEST_F(OwnPolicy, WithFastPeersATaskLeavesABusyGpuAndItsTileThenStays) {
    machine.peer_rate = 1e11;
    policy = make_own_policy(machine);
    tile.copies = {0};
    const std::array queued{ready(9, 1e-3, 0), ready(9, 1e-3, 0)};
    EXPECT_EQ(policy->idle(3), queued[0]);
    EXPECT_EQ(policy->idle(5), queued[1]);
    tile.copies = {1};
    const sched::Task* next = ready(9, 1e-3, 0);
    EXPECT_EQ(policy->idle(5), next);
}

TEST_F(OwnPolicy, ATaskWhoseOperandsHaveArrivedOvertakes) {
    const std::array queued{ready(9, 1e-3, 0, 2), ready(9, 1e-3, 0, 1)};
    FakeData arrived;
    arrived.copies = {0};
    tasks[1].uses = {{&arrived}};
    EXPECT_EQ(policy->idle(3), queued[1]);
    EXPECT_EQ(policy->idle(3), queued[0]);
}

}  // namespace
}  // namespace inlay::test
