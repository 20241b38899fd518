#include "perfmodels/store.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

constexpr DeviceRates some_rates{1e9, 2e9, 4e9, 1e9, 1e-6, 1e-3};

void teach(DeviceModel& model, double factor) {
    for (int sample = 0; sample < 10; ++sample) model.correction("gemm/64").observe(factor, 1);
}

TEST(Model, TheRooflineAddsArithmeticTrafficAndSteps) {
    EXPECT_NEAR(roofline_seconds(some_rates, {2e9, 3e9, 1000, 0.5, 4}), 2 + 3 + 1, 1e-5);
}

TEST(Model, LearnsFromSamplesButNotFromStalls) {
    DeviceModel model("device", some_rates);
    EXPECT_EQ(model.correction("gemm/64").factor(), 1);
    teach(model, 2);
    teach(model, 1000);
    EXPECT_DOUBLE_EQ(model.correction("gemm/64").factor(), 2);
}

class Store : public testing::Test {
protected:
    double loaded_factor() {
        DeviceModel fresh("a/device", some_rates);
        store.load(fresh, [this](const std::string& notice) { notices.push_back(notice); });
        return fresh.correction("gemm/64").factor();
    }

    Scratch home;
    ModelStore store{home.path()};
    DeviceModel model{"a/device", some_rates};
    std::vector<std::string> notices;
};

TEST_F(Store, KeepsWhatWasLearned) {
    teach(model, 3);
    store.save(model);
    EXPECT_DOUBLE_EQ(loaded_factor(), 3);
}

TEST_F(Store, OpensFormatOne) {
    home.write("a-device.json", R"({"format": 1, "device": "a/device",
        "codelets": {"gemm/64": {"measured": 5, "roofline": 2, "samples": 9}}})");
    EXPECT_EQ(loaded_factor(), 2.5);
}

TEST_F(Store, SetsADamagedFileAside) {
    home.write("a-device.json", "{\"format\": 1, \"code");
    EXPECT_EQ(loaded_factor(), 1);
    EXPECT_THAT(notices, testing::ElementsAre(testing::HasSubstr("set aside")));
    EXPECT_EQ(home.read("a-device.json.damaged"), "{\"format\": 1, \"code");
}

TEST_F(Store, LeavesALaterReleasesFileAlone) {
    home.write("a-device.json", R"({"format": 99})");
    teach(model, 3);
    store.save(model);
    EXPECT_EQ(loaded_factor(), 1);
    EXPECT_EQ(home.read("a-device.json"), R"({"format": 99})");
}

TEST_F(Store, AnUnwritableHomeIsNoError) {
    teach(model, 3);
    EXPECT_NO_THROW(ModelStore("/dev/null/models").save(model));
}

}  // namespace
}  // namespace inlay::test
