#include "drivers/acceptance/expectations.hpp"

#include "drivers/hpl/values.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

using acceptance::Expectations;
using hpl::Quantity;

TEST(Quantity, IsReadInAnySpellingThatLeavesNoDoubt) {
    using enum Quantity;
    for (const auto& [text, quantity, value] :
         std::vector<std::tuple<const char*, Quantity, double>>{
             {"400Gb", byte_rate, 50e9},
             {"400 gbps", byte_rate, 50e9},
             {"50 GB/s", byte_rate, 50e9},
             {"2 GiB/s", byte_rate, 0x1p31},
             {"50G", byte_rate, 50e9},
             {"1,5 TB", size, 1.5 * 0x1p40},
             {"512gib", size, 0x1p39},
             {"1 500 GFLOPS", flop_rate, 1.5e12},
             {"1,500.5 Gflop/s", flop_rate, 1500.5e9},
             {"1.500,5 GF", flop_rate, 1500.5e9},
             {"1.5e3 Gflop/s", flop_rate, 1.5e12},
             {"2Eflop/s", flop_rate, 2e18},
             {"1:00:00", time, 3600},
             {"2-12", time, 60 * 3600},
             {"1-00:00:30", time, 86430},
             {"1e-3", time, 1e-3},
             {"90 min", time, 5400},
             {"1_000", count, 1000}})
        EXPECT_DOUBLE_EQ(hpl::parse_quantity(text, quantity, false), value) << text;
}

TEST(Expectations, AreTheSameHoweverTheFileWasSaved) {
    for (const char* text :
         {"cores = 64\nmemory = 512 GiB\nlink = 25 GB/s\ngpu_model = H100 80GB\n",
          "\xEF\xBB\xBF"
          "cores = 64\r\nmemory = 512 GiB\r\n\r\nlink = 25 GB/s\r\ngpu_model = H100 80GB",
          "cores = 64 # c\rmemory = 512 GiB\rlink = 25 GB/s\ngpu_model = H100 80GB\r\n",
          "# ours\rCores: 64.0\r\tmemory=0,5TB # each\rlink = 200\xC2\xA0Gbit/s\rgpu_model = "
          "\"H100 80GB\"\r"}) {
        const Expectations expected = Expectations::parse(text, "f");
        EXPECT_EQ(expected.floors,
                  (acceptance::Figures{{"cores", 64}, {"memory", 0x1p39}, {"link", 25e9}}));
        EXPECT_EQ(expected.gpu_model, "H100 80GB");
    }
}

TEST(Expectations, AMistakeIsRefusedWithItsLine) {
    for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
             {"corse = 4", "the key 'corse' is none of hosts, cores"},
             {"gpus = 2", "gpus is given twice"},
             {"cores 4", "'cores 4' is not of the form key = value"},
             {"cores =", "cores has no value"},
             {"cores = 2.5", "'2.5' is not a whole number"},
             {"memory = 512", "'512' needs a unit"},
             {"dgemm = 40 Tflip/s", "'40 Tflip/s' needs a unit as in 40 Tflop/s"},
             {"dgemm = 40 GB/s", "'40 GB/s' needs a unit"},
             {"dgemm = 1,500 Gflop/s", "the comma of '1,500' may stand for"},
             {"dgemm = -1 Gflop/s", "'-1' is not a number from 0 up"},
             {"dgemm = nan Gflop/s", "'nan Gflop/s' is not a number"},
             {"link = 400G", "'400G' needs a unit"},
             {"link = 25 gb/s", "'25 gb/s' needs a unit"}}) {
        EXPECT_THAT([&] { Expectations::parse("gpus = 1\r\n\r\n" + line, "f"); },
                    testing::ThrowsMessage<Error>(testing::HasSubstr("f, line 3: " + cause)));
    }
    EXPECT_THROW(Expectations::parse("# cores = 4\n", "f"), Error);
}

}  // namespace
}  // namespace inlay::test
