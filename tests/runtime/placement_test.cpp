#include "runtime/placement.hpp"

#include <array>

#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

ReadyTask task_taking(double on_core, double on_gpu) {
    return {nullptr, {}, no_gpu, on_core, on_gpu, 0, {0, 0}};
}

TEST(Placement, AGpuSizedTaskNeverGoesToAnIdleCore) {
    Placement placement(16, 2);
    for (int i = 0; i < 500; ++i) {
        const int gpu = placement.choose(task_taking(4, 0.003));
        ASSERT_EQ(gpu, i % 2);
        placement.enqueue(task_taking(4, 0.003), gpu);
    }
}

TEST(Placement, ATaskFollowsItsData) {
    const Placement placement(16, 2);
    ReadyTask small = task_taking(1e-6, 20e-6);
    EXPECT_EQ(placement.choose(small), no_gpu);
    small.preferred_gpu = 1;
    small.fetch_to_host = 1e-3;
    EXPECT_EQ(placement.choose(small), 1);
}

TEST(Placement, TheCriticalPathOvertakes) {
    Placement placement(0, 1);
    std::array priorities{Priority{1}, Priority{5}, Priority{1}, Priority{0, true}};
    for (Priority& priority : priorities)
        placement.enqueue({&priority, priority, 0, 1, 1, 0, {0}}, 0);
    EXPECT_EQ(placement.next_for({0, true}), &priorities[3]);
    for (const int next : {1, 0, 2})
        EXPECT_EQ(placement.next_for({0, false}), &priorities.at(next));
    EXPECT_EQ(placement.next_for({0, false}), nullptr);
}

}  // namespace
}  // namespace inlay::test
