#include "runtime/trace/diagnosis.hpp"

#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::Pair;

TEST(Diagnosis, FollowsTheLastPredecessorAndSplitsTheIdleTime) {
    Timeline timeline;
    timeline.workers = {"core 0", "GPU 0 urgent", "GPU 0 bulk 0"};
    timeline.devices = {"core 0", "GPU 0", "GPU 0"};
    timeline.runs = {{.id = 0, .worker = 0, .end = 2}, {.id = 1, .worker = 1, .end = 1}};
    // Its message arrives at 5, and its operands reach the GPU at 9.
    timeline.runs.push_back({.id = 2,
                             .predecessors = {0, 1},
                             .reads_a_message = true,
                             .worker = 2,
                             .ready = 5,
                             .taken = 5,
                             .start = 9,
                             .end = 16});
    const Diagnosis diagnosis(timeline);
    EXPECT_THAT(diagnosis.critical_path, ElementsAre(0, 2));
    EXPECT_EQ(diagnosis.critical_running, 9);
    EXPECT_THAT(diagnosis.critical_waits, FieldsAre(0, 4, 3));
    EXPECT_THAT(diagnosis.idle,
                ElementsAre(Pair("core 0", FieldsAre(7, 4, 3)), Pair("GPU 0", FieldsAre(1, 4, 3))));
}

TEST(Diagnosis, TheCriticalPathBlamesWhatItsIdleDeviceBlames) {
    Timeline timeline;
    timeline.workers = timeline.devices = {"GPU 0"};
    // The last task is ready from the start, behind one whose operands take until 8.
    timeline.runs = {{.id = 0, .start = 8, .end = 9}, {.id = 1, .taken = 9, .start = 9, .end = 10}};
    const Diagnosis diagnosis(timeline);
    EXPECT_THAT(diagnosis.critical_waits, FieldsAre(1, 8, 0));
    EXPECT_THAT(diagnosis.idle, ElementsAre(Pair("GPU 0", FieldsAre(0, 8, 0))));
}

}  // namespace
}  // namespace inlay::test
