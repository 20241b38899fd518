#include "perfmodels/store.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

constexpr DeviceRates some_rates{1e9, 2e9, 4e9, 1e9, 1e-6, 1e-3};

constexpr Cost one_second{.flops = 1e9};

void teach(DeviceModel& model, double seconds) {
    for (int sample = 0; sample < 20; ++sample)
        model.codelet("gemm/64").observe(some_rates, one_second, seconds);
}

TEST(Model, TheRooflineAddsArithmeticTrafficAndSteps) {
    EXPECT_NEAR(roofline_seconds(some_rates, {2e9, 3e9, 1000, 0.5, 4}), 2 + 3 + 1, 1e-5);
}

TEST(Model, LearnsFromSamplesButNotFromImpossibleOnes) {
    DeviceModel model("device", some_rates);
    EXPECT_NEAR(model.seconds("gemm", one_second), 1, 1e-3);
    model.codelet("gemm/64").observe(some_rates, one_second, 30);  // a first call
    teach(model, 2);
    teach(model, 1000);
    teach(model, 0.1);
    EXPECT_NEAR(model.seconds("gemm", one_second), 2, 0.01);
}

TEST(Model, PredictsAMixtureThatItHasNotSeen) {
    CodeletModel model;
    const auto truth = [](const Cost& cost) { return 3e-9 * cost.flops + 0.5e-9 * cost.bytes; };
    for (int i = 0; i < 30; ++i) {
        const Cost cost{.flops = 1e6 * (1 + i % 5), .bytes = 3e6 * (i % 7)};
        model.observe(some_rates, cost, truth(cost));
    }
    const Cost unseen{.flops = 1e8, .bytes = 9e9};
    EXPECT_NEAR(model.seconds(some_rates, unseen) / truth(unseen), 1, 0.02);
}

TEST(Model, LearnsWhatFitsTheCache) {
    const auto truth = [](double bytes) { return bytes * (bytes < 4e6 ? 0.5e-9 : 1.5e-9); };
    CodeletModel model;
    for (int i = 0; i < 100; ++i) {
        const double bytes = (i % 2 == 0 ? 2e5 : 5e7) * (1 + i % 3);
        model.observe(some_rates, {.bytes = bytes}, truth(bytes));
    }
    for (const double unseen : {3e5, 8e7})
        EXPECT_NEAR(model.seconds(some_rates, {.bytes = unseen}) / truth(unseen), 1, 0.03);
    EXPECT_TRUE(std::isfinite(model.seconds(some_rates, {.bytes = 1e15})));
}

TEST(Model, ManyShortTasksDoNotSpoilThePredictionOfLongOnes) {
    DeviceRates rates = some_rates;
    rates.task_latency = 40e-6;
    CodeletModel model;
    for (int i = 0; i < 20; ++i) model.observe(rates, one_second, 1);
    for (int i = 0; i < 20'000; ++i) {
        const double flops = 2e3 * (1 + i % 10);
        model.observe(rates, {.flops = flops}, 40e-6 + 2e-9 * flops);  // at half the rate
    }
    EXPECT_NEAR(model.seconds(rates, one_second), 1, 0.03);
}

TEST(Model, ThoseThatShipOpenAndAreFoundByTheirHardware) {
    ASSERT_GE(ModelStore::shipped().size(), 2U);
    for (const std::string& name : ModelStore::shipped()) {
        const auto shipped = ModelStore::open(name);
        DeviceModel fresh(shipped->identity(), some_rates);
        ModelStore("").load(fresh, {});
        EXPECT_GT(fresh.learned().at("factor_panel/64").samples, 10) << name;
    }
}

class Store : public testing::Test {
protected:
    double loaded_seconds() {
        DeviceModel fresh("a/device", some_rates);
        store.load(fresh, [this](const std::string& notice) { notices.push_back(notice); });
        return fresh.seconds("gemm", one_second);
    }

    Scratch home;
    ModelStore store{home.path()};
    DeviceModel model{"a/device", some_rates};
    std::vector<std::string> notices;
};

TEST_F(Store, KeepsWhatWasLearned) {
    teach(model, 3);
    store.save(model);
    EXPECT_NEAR(loaded_seconds(), 3, 0.02);
}

TEST_F(Store, OpensFormatOne) {
    home.write("a-device.json", R"({"format": 1, "device": "a/device",
        "rates": {"fp64": 2e9, "fp32": 4e9, "fp16": 4e9, "bandwidth": 1e9, "task_latency": 1e-6,
                  "step_latency": 1e-6, "bus": 1e10},
        "codelets": {"gemm/64": {"weights": [1, 1, 2.5, 1], "by_length": [
            {"gram": [[0,0,0,0], [0,0,0,0], [0,0,0,0], [0,0,0,0]], "moments": [0,0,0,0], "samples": 0},
            {"gram": [[0,0,0,0], [0,0,0,0], [0,0,1,0], [0,0,0,0]], "moments": [0,0,3,0], "samples": 9}],
            "samples": 9, "error": 0.1, "flops": 1e9, "seconds": 1}}})");
    EXPECT_NEAR(loaded_seconds(), 1.25, 1e-3);
}

TEST_F(Store, SetsADamagedFileAside) {
    home.write("a-device.json", "{\"format\": 1, \"code");
    EXPECT_NEAR(loaded_seconds(), 1, 1e-3);
    EXPECT_THAT(notices, testing::ElementsAre(testing::HasSubstr("set aside")));
    EXPECT_EQ(home.read("a-device.json.damaged"), "{\"format\": 1, \"code");
}

TEST_F(Store, LeavesALaterReleasesFileAlone) {
    home.write("a-device.json", R"({"format": 99})");
    teach(model, 3);
    store.save(model);
    EXPECT_NEAR(loaded_seconds(), 1, 1e-3);
    EXPECT_EQ(home.read("a-device.json"), R"({"format": 99})");
}

TEST_F(Store, AnUnwritableHomeIsNoError) {
    teach(model, 3);
    EXPECT_NO_THROW(ModelStore("/dev/null/models").save(model));
}

}  // namespace
}  // namespace inlay::test
