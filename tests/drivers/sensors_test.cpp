#include "drivers/health/sensors.hpp"

#include "tests/support/gpu.hpp"
#include "tests/support/shell.hpp"

namespace inlay::test {
namespace {

gpu::Device card_at(const std::string& address) {
    return {.uuid = "the " + address + " one", .name = "", .pci_address = address, .rates = {}};
}

TEST(Sensors, GiveWhatTheCardOffersAndOnlyTheNewErrors) {
    health::Sensors sensors({card_at("unknown"), card_at("hot")}, FAKE_NVML);
    sensors.start();
    EXPECT_EQ(nlohmann::json(sensors.stop()), nlohmann::json::parse(R"([{"uuid": "the hot one",
        "lowest_mhz": 900, "mean_mhz": 900, "throttled_by": ["heat", "power cap"],
        "corrected_errors": 1, "uncorrected_errors": 0}])"));
    sensors.start();
    std::this_thread::sleep_for(std::chrono::seconds(1));
    const auto second = sensors.stop()[0];
    EXPECT_EQ(second.corrected_errors, 1);
    EXPECT_NEAR(second.watts.value_or(0), 500, 250);
}

TEST(Sensors, AreSilentWithNoLibrary) {
    health::Sensors sensors({card_at("hot")}, "no-such-library.so");
    sensors.start();
    EXPECT_TRUE(sensors.stop().empty());
}

TEST(Sensors, ASharedGpusPowerCountsOnceAndAnUnknownOneSpoilsTheFigure) {
    health::Run run{};
    run.gflops = 600;
    for (const auto& [uuid, watts] : {std::pair{"a", 100}, {"a", 100}, {"b", 200}})
        run.ranks.emplace_back().gpus =
            std::vector<health::GpuReading>{{.uuid = uuid, .watts = watts}};
    EXPECT_EQ(health::gflops_per_watt(run), 2);
    run.ranks.emplace_back();
    EXPECT_FALSE(health::gflops_per_watt(run));
}

class GpuAcceptance : public InShell {
protected:
    void SetUp() override {
        if (gpu::inventory().devices.empty()) GTEST_SKIP() << "there is no GPU";
    }
};

TEST_F(GpuAcceptance, RepeatsAgreeToTheBitAndTheCardIsSampled) {
    ASSERT_EQ(shell("inlay-hpl -N 5000 --gpus 1 --cpus 0 --repeat 6 --each gpu --json r.json"), 0);
    const auto verdict = json("r.json")["verdict"];
    EXPECT_EQ(verdict["compared_runs"], 6);
    EXPECT_EQ(verdict["differing_runs"], 0);
    EXPECT_EQ(verdict["ranking"][0]["gpu"], verdict["gpus"][0]["uuid"]);
    EXPECT_GT(verdict["gpus"][0]["lowest_mhz"], 0);
    ASSERT_EQ(shell("inlay report r.json"), 0);
    EXPECT_THAT(here.read("report.html"), testing::HasSubstr(" MHz"));
}

TEST_F(GpuAcceptance, TheCheckMeasuresTheBus) {
    ASSERT_EQ(shell("inlay-hpl --check"), 0);
    EXPECT_THAT(out, testing::ContainsRegex("GPU memory [0-9.]+ GB/s, bus [0-9.]+ GB/s"));
}

}  // namespace
}  // namespace inlay::test
