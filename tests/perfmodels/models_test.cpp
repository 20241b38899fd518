#include <nlohmann/json.hpp>
#include <thread>

#include "algorithms/lu/lu_plan.hpp"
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

TEST_F(Store, GivesOneTurnAtATime) {
    auto turn = store.take_turn();
    std::atomic<bool> is_over = false;
    std::jthread other([&] {
        const auto next = store.take_turn();
        EXPECT_TRUE(is_over);
    });
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    is_over = true;
    turn.reset();
}

TEST_F(Store, KeepsWhatWasLearned) {
    teach(model, 3);
    store.save(model);
    EXPECT_NEAR(loaded_seconds(), 3, 0.02);
}

TEST_F(Store, NoCostSpoilsWhatIsStored) {
    teach(model, 2);
    for (const double odd : {double(NAN), HUGE_VAL, 1e300, -1e9}) {
        for (const Cost cost : {Cost{.flops = odd}, Cost{.bytes = odd}, Cost{.steps = odd},
                                Cost{.flops = 1e300, .efficiency = odd}})
            model.codelet("gemm/64").observe(some_rates, cost, 30e-6);
    }
    store.save(model);
    EXPECT_NEAR(loaded_seconds(), 2, 0.01);
    EXPECT_THAT(notices, testing::IsEmpty());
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

TEST_F(Store, SetsAsideWhatNoDeviceCouldBe) {
    teach(model, 3);
    store.save(model);
    const std::string sound = home.read("a-device.json");
    const auto with = [&](const char* pointer, const nlohmann::json& value) {
        auto stored = nlohmann::json::parse(sound);
        stored[nlohmann::json::json_pointer(pointer)] = value;
        return stored.dump();
    };
    const std::string deep = std::string(200'000, '[') + std::string(200'000, ']');
    for (const std::string& text :
         {with("/rates/fp64", 1e308), with("/rates/step_latency", -1),
          with("/codelets/gemm~164/weights/2", 1e308), with("/codelets/gemm~164/samples", -1), deep,
          R"({"format": 1, "codelets": )" + deep + ',' + sound.substr(1)}) {
        home.write("a-device.json", text);
        notices.clear();
        for (int run = 0; run < 2; ++run) EXPECT_NEAR(loaded_seconds(), 1, 1e-3);
        EXPECT_THAT(notices, testing::ElementsAre(testing::HasSubstr("set aside")));
    }
}

TEST_F(Store, WhateverOpensOfAMutatedFileGivesSoundPredictions) {
    teach(model, 3);
    store.save(model);
    const nlohmann::json leaves = nlohmann::json::parse(home.read("a-device.json")).flatten();
    const auto values = nlohmann::json::parse(
        R"([0, -1, 1e-320, 1e-12, 1e-6, 1, 1e5, 1e6, 1e16, 1e30, 1e308, null, "1", true])");
    for_all([&] {
        for (int file = 0; file < 10; ++file) {
            nlohmann::json mutated = leaves;
            for (Index edit = between(1, 3); edit > 0; --edit)
                *std::next(mutated.begin(), between(0, std::ssize(leaves) - 1)) =
                    either() ? values[between(0, std::ssize(values) - 1)] : values[between(3, 9)];
            std::string text = mutated.unflatten().dump();
            if (between(0, 3) == 0) text[between(0, std::ssize(text) - 1)] = char(between(0, 255));
            home.write("a-device.json", text);
            DeviceModel fresh("a/device", some_rates);
            store.load(fresh, [](const std::string& /*notice*/) {});
            for (const Cost cost : {Cost{}, one_second, Cost{1e15, 1e12, 1e4}, Cost{1e3, 1e9}}) {
                const double seconds = fresh.seconds("gemm", cost);
                RC_ASSERT(seconds > 0 && seconds < 1e30);
                fresh.codelet("gemm", cost).observe(fresh.rates(), cost, 2 * seconds);
            }
        }
    });
}

TEST_F(Store, MeasuredRatesAreKeptAndLeaveWhatWasLearned) {
    teach(model, 3);
    DeviceRates measured = some_rates;
    measured.fp64 /= 1.6;
    model.adopt_measured(measured);
    model.codelet("gemm/64").observe(measured, one_second, 3);
    store.save(model);
    EXPECT_NEAR(loaded_seconds(), 3, 0.02);
    DeviceModel fresh("a/device", some_rates);
    EXPECT_FALSE(fresh.rates_measured());
    store.load(fresh, {});
    EXPECT_TRUE(fresh.rates_measured());
    EXPECT_NEAR(fresh.seconds("trsm", one_second), 1.6, 1e-3);
}

TEST(Model, ACardWithFewerFlopsForEachByteGetsNarrowerPanels) {
    const auto width = [](const DeviceRates& rates, int real_bytes) {
        return best_panel_width(65536, {0, 1, width_factor(rates, real_bytes)});
    };
    const DeviceRates few_fp64_units{.fp64 = 1.4e12, .fp32 = 60e12, .bandwidth = 0.6e12};
    EXPECT_EQ(width(ModelStore::open("h100")->rates(), 8), best_panel_width(65536, {0, 1}));
    EXPECT_LT(width(few_fp64_units, 8), best_panel_width(65536, {0, 1}) / 2);
    EXPECT_GT(width(few_fp64_units, 4), best_panel_width(65536, {0, 1}));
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
