#include "runtime/policies/catalogue.hpp"
#include "runtime/starpu/scheduler.hpp"
#include "tests/support/fake_machine.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

TEST(StarpuPolicy, AnOptionReplacesOnlyItsOwnVariable) {
    EXPECT_THAT(Scheduler("dmdas", {"beta=8"}).variables(),
                testing::ElementsAre(testing::Pair("STARPU_SCHED_BETA", "8")));
    EXPECT_THAT(Scheduler("dmdas", {}).variables(), testing::IsEmpty());
}

class PublishedPolicy : public testing::Test {
protected:
    void use(const std::string& name) { policy = PolicyMaker::find(name)->make(machine); }
    FakeTask* submit(double on_core, double on_gpu, std::vector<Index> after = {},
                     std::vector<sched::Use> uses = {}) {
        FakeTask& task = tasks.emplace_back();
        std::tie(task.on_core, task.on_gpu, task.after, task.uses) =
            std::tie(on_core, on_gpu, after, uses);
        task.number = std::ssize(tasks) - 1;
        policy->submitted(task);
        if (after.empty()) policy->ready(task);
        return &task;
    }

    FakeMachine machine;
    std::deque<FakeTask> tasks;
    std::unique_ptr<sched::Policy> policy;
};

TEST_F(PublishedPolicy, OwnerKeepsATaskOnItsGpuHoweverLongItWaits) {
    use("owner");
    for (int priority = 0; priority < 3; ++priority) {
        FakeTask& task = tasks.emplace_back();
        task.home = 1;
        task.priority = priority;
        policy->ready(task);
        EXPECT_EQ(task.reserved_for, 5);
    }
    for (const int other : {0, 3, 4}) EXPECT_EQ(policy->idle(other), nullptr);
    EXPECT_EQ(policy->idle(5), &tasks.back());
}

TEST_F(PublishedPolicy, HeftRunsTheHeadOfTheLongestPathFirst) {
    use("heft");
    const std::array heads{submit(90, 1), submit(90, 1), submit(90, 1)};  // on GPUs 0, 1 and 0
    submit(90, 1, {2});
    EXPECT_EQ(policy->idle(0), nullptr);
    EXPECT_EQ(policy->idle(5), heads[1]);
    EXPECT_EQ(policy->idle(3), heads[2]);
    EXPECT_EQ(policy->idle(3), heads[0]);
}

TEST_F(PublishedPolicy, HeftPlacesTheHighestRankFirst) {
    use("heft");
    FakeTask* const root = submit(90, 1);
    const std::array released{submit(90, 1, {0}), submit(90, 1, {0}), submit(90, 2, {0})};
    ASSERT_EQ(policy->idle(3), root);
    for (FakeTask* task : released) policy->ready(*task);
    policy->finished(*root, 3);
    EXPECT_EQ(released[0]->reserved_for, released[1]->reserved_for);
    EXPECT_NE(released[2]->reserved_for, released[1]->reserved_for);
}

TEST_F(PublishedPolicy, HeteroPrioGivesEachWorkerWhatSuitsItBest) {
    use("heteroprio");
    const std::array queued{submit(16, 1), submit(1, 1), submit(256, 1)};
    EXPECT_EQ(policy->idle(0), queued[1]);
    EXPECT_EQ(policy->idle(1), nullptr);  // the GPUs would be done long before
    EXPECT_EQ(policy->idle(3), queued[2]);
    EXPECT_EQ(policy->idle(5), queued[0]);
}

TEST_F(PublishedPolicy, DartsLoadsWhatFreesMostTasksAndEvictsWhatItsPlanLacks) {
    use("darts");
    std::array<FakeData, 5> data;
    for (Index i = 0; FakeData & each : data) each.number = i++;
    auto& [row, other_row, rare, common, spare] = data;
    for (FakeData* held : {&row, &other_row, &spare}) held->copies.insert(0);
    submit(90, 1, {}, {{&row}, {&rare}});
    const std::array freed{submit(90, 1, {}, {{&row}, {&common}}),
                           submit(90, 1, {}, {{&other_row}, {&common}})};
    EXPECT_EQ(policy->idle(3), freed[0]);
    const std::array<const sched::Data*, 2> candidates{&other_row, &spare};
    EXPECT_EQ(policy->victim(0, candidates), &spare);
    EXPECT_EQ(policy->idle(3), freed[1]);
}

}  // namespace
}  // namespace inlay::test
