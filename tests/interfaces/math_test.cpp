// Math::emulated, through the routines.

#include "runtime/graph/emulation.hpp"
#include "tests/support/algebra.hpp"

namespace inlay::test {
namespace {

TEST(EmulatedMath, IsNativeWithNoSuitableGpuAndSaysSoOnce) {
    stop_engine();
    std::vector<std::string> notices;
    const Runtime on_cores(
        {.gpus = 0, .notify = [&](const std::string& text) { notices.push_back(text); }});
    const std::array<double, 4> a{1, 3, 2, 4};
    std::array<double, 4> c{};
    for (int call = 0; call < 2; ++call)
        gemm(on_cores, 1, view(a.data(), 2, 2, 2), view(a.data(), 2, 2, 2), 0,
             view(c.data(), 2, 2, 2), Math::emulated);
    EXPECT_THAT(c, testing::ElementsAre(7, 15, 10, 22));
    EXPECT_THAT(notices, testing::Contains(testing::HasSubstr("products are native")).Times(1));
    EXPECT_EQ(on_cores.emulated_flops(), 0);
    EXPECT_THAT([&] { on_cores.set_math(Math::tf32); }, throws_saying("exact or emulated"));
}

class GpuEmulatedMath : public NeedsGpu {};

// They must be large for the models to choose emulation.
TEST_F(GpuEmulatedMath, TheFactorizationsEmulateOnlyWhenAsked) {
    constexpr Index n = 12000;
    std::vector<double> entries(2 * n * n + 2 * n);
    const auto given = view(entries.data(), n, n, n);
    const auto a = view(&entries[n * n], n, n, n);
    const auto ones = view(&entries[2 * n * n], n, 1, n);
    const auto x = view(&entries[2 * n * n + n], n, 1, n);
    use_tiles(2048);
    fill_random(runtime(), given, Random::uniform(1, -1, 1));
    for (Index j = 0; j < n; ++j) {
        for (Index i = 0; i < j; ++i) entries[i + j * n] = entries[j + i * n];
        entries[j + j * n] = 400;  // three times the rest's spectral radius
    }
    fill_random(runtime(), ones, Random::uniform(0, 1, 1));
    const std::vector<std::function<void()>> solvers{
        [&] { gesv(runtime(), a, x); }, [&] { posv(runtime(), Triangle::lower, a, x); },
        [&] { gels(runtime(), a, x); }};
    for (const auto& solve : solvers) {
        const double before = runtime().emulated_flops();
        copy(runtime(), given, a);
        gemm(runtime(), 1, a, ones, 0, x);
        EXPECT_EQ(runtime().emulated_flops(), before);
        runtime().set_math(Math::emulated);
        solve();
        runtime().set_math(Math::exact);
        EXPECT_GT(runtime().emulated_flops() - before, 0.05 * n * n * n) << &solve - solvers.data();
        EXPECT_THAT(std::vector(x.data(), x.data() + n),
                    testing::Each(testing::DoubleNear(1, 1e-13)));
    }
}

}  // namespace
}  // namespace inlay::test
