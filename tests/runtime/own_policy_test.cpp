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
        task.lies_on = tile.valid_in(1) ? 1 : home;
        task.to_other_gpus = home ? between_gpus : 0;
        policy->ready(task);
        return &task;
    }
    void keep_one_gpu() {
        machine.all.resize(4);
        policy = make_own_policy(machine);
    }

    double between_gpus = 1;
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
    keep_one_gpu();
    for (int priority = 0; priority < 4; ++priority) ready(5e-3, 1e-3, 0, priority);
    EXPECT_EQ(policy->idle(0), nullptr);
    for (int priority = 4; priority < 20; ++priority) ready(5e-3, 1e-3, 0, priority);
    EXPECT_EQ(policy->idle(0), &tasks.front());
}

TEST_F(OwnPolicy, ACoreMayOutlastTheGpusQueueOnlyIfMoreWorkFollows) {
    keep_one_gpu();
    for (int priority = 0; priority < 10; ++priority) ready(15e-3, 1e-3, 0, priority);
    EXPECT_EQ(policy->idle(0), nullptr);
    tasks[1].more_follow = true;
    EXPECT_EQ(policy->idle(0), &tasks[1]);
}

TEST_F(OwnPolicy, WorkThatIsQuickerThanItsTransfersStaysOnItsGpu) {
    tile.copies = {0};
    for (int i = 0; i < 2000; ++i) ready(2e-5, 1e-5, 0);  // its tile takes 1e-4 to move
    EXPECT_EQ(policy->idle(0), nullptr);
    EXPECT_EQ(tasks.front().reserved_for, 3);
}

TEST_F(OwnPolicy, ATaskLeavesABusyGpuAndItsTileThenStays) {
    between_gpus = 1e-4;
    tile.copies = {0};
    const std::array queued{ready(9, 1e-3, 0), ready(9, 1e-3, 0)};
    EXPECT_EQ(policy->idle(3), queued[0]);
    EXPECT_EQ(policy->idle(5), queued[1]);
    tile.copies = {1};
    const sched::Task* next = ready(9, 1e-3, 0);
    EXPECT_EQ(policy->idle(5), next);
}

TEST_F(OwnPolicy, ATileOnTheHostStaysWithStrongCoresOnlyWhileItsGpuIsBusy) {
    const sched::Task* first = ready(1.5e-3, 1e-3, 0);
    for (int more = 0; more < 2; ++more) ready(1.5e-3, 1e-3, 0);
    EXPECT_EQ(policy->idle(3), first);
    EXPECT_EQ(policy->idle(0), &tasks[2]);
}

TEST_F(OwnPolicy, ATaskWhoseOperandsHaveArrivedOvertakes) {
    const std::array queued{ready(9, 1e-3, 0, 2), ready(9, 1e-3, 0, 1)};
    FakeData arrived;
    arrived.copies = {0};
    tasks[1].uses = {{&arrived}};
    EXPECT_EQ(policy->idle(3), queued[1]);
    EXPECT_EQ(policy->idle(3), queued[0]);
}

/// A panel lies on the first of three GPUs, which has a task under way.
class OwnPolicyOnBuses : public OwnPolicy {
protected:
    void SetUp() override {
        machine.all.insert(machine.all.end(), {{2, true}, {2, false}});
        panel.copies = {0};
    }
    FakeTask& reader_on(int gpu, bool urgent = false) {
        FakeTask& task = tasks.emplace_back();
        std::tie(task.on_core, task.on_gpu, task.home, task.urgent) =
            std::tuple(9, 1e-4, gpu, urgent);
        task.uses = {{&panel}};
        task.lies_on = gpu;
        task.to_other_gpus = between_gpus;
        policy->ready(task);
        return task;
    }
    FakeTask& start() {
        policy = make_own_policy(machine);
        FakeTask& first = reader_on(0);
        EXPECT_EQ(policy->idle(3), &first);
        return first;
    }

    FakeData panel;
};

TEST_F(OwnPolicyOnBuses, APanelLeavesItsGpuOnceForAllItsReaders) {
    start();
    const FakeTask& second = reader_on(1);
    const FakeTask& third = reader_on(2);
    EXPECT_TRUE(panel.on_its_way_to(sched::host));
    EXPECT_EQ(policy->idle(5), nullptr);
    EXPECT_FALSE(second.reserved_for || third.reserved_for);
    panel.copies.insert(sched::host);
    const FakeTask& other = reader_on(0, true);
    EXPECT_EQ(policy->idle(2), &other);
    EXPECT_EQ(policy->idle(5), &second);
    EXPECT_EQ(policy->idle(7), &third);
}

TEST_F(OwnPolicyOnBuses, NoTaskIsLeftWaitingForACopyThatNeverEnds) {
    FakeTask& first = start();
    FakeTask& second = reader_on(1);
    const FakeTask& third = reader_on(2);
    policy->finished(first, 3);
    EXPECT_EQ(policy->idle(5), &second);
    policy->finished(second, 5);
    EXPECT_EQ(policy->idle(7), &third);
}

TEST_F(OwnPolicyOnBuses, AnUrgentReaderAndFastPeersGoStraight) {
    start();
    EXPECT_EQ(reader_on(1, true).reserved_for, 4);
    machine.peer_rate = 1e11;
    start();
    EXPECT_EQ(reader_on(2).reserved_for, 7);
    EXPECT_FALSE(panel.on_its_way_to(sched::host));
}

}  // namespace
}  // namespace inlay::test
