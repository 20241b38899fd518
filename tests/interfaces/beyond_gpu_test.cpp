#include "drivers/common/hpl_system.hpp"
#include "interfaces/memory/pinning.hpp"
#include "tests/support/algebra.hpp"

namespace inlay::test {
namespace {

TEST(Pinning, JoinsTheAddressRangesThatShareAPage) {
    const Index page = sysconf(_SC_PAGESIZE);
    const auto pages = detail::pages_of(
        {{9 * page + 8, 8, 8, 1}, {page + 8, 8, page, 2}, {}, {2 * page + 64, page, page, 1}});
    EXPECT_THAT(pages, testing::ElementsAre(detail::AddressRange{page, 3 * page, 3 * page, 1},
                                            detail::AddressRange{9 * page, page, page, 1}));
}

class GpuCapped : public NeedsGpu {
protected:
    static constexpr std::size_t cap = 64 << 20;
    static constexpr Index order = 4000;

    static Runtime start() {
        stop_engine();
        EngineOptions options = engine_options();
        options.resources = {.cpus = 2, .gpus = 1, .gpu_memory = cap};
        return Runtime(detail::Session::start(options, {}));
    }
};

TEST_F(GpuCapped, HplPasses) {
    const Runtime capped = start();
    Engine& own = capped.session()->engine;
    const driver::Machine machine = driver::survey(own);
    const driver::Problem problem = driver::lay_out(order, {}, machine);
    ASSERT_TRUE(problem.beyond_gpu && !problem.shortage(machine));
    driver::HplSystem system(own, problem);
    EXPECT_LE(system.solve().ranks.front().peak_gpu_bytes, cap);
    EXPECT_TRUE(system.check().passes(16));
}

TEST_F(GpuCapped, ASolveUndoesAProduct) {
    const Runtime capped = start();
    auto a = Dense<double>::random({order, order}, 1);
    auto x = Dense<double>::random({order, 1500}, 2);
    Dense<double> b(x.shape(), not_a_number);
    const auto whole = [](Dense<double>& dense) {
        return view(dense.block().data, dense.rows(), dense.cols(), dense.block().ld);
    };
    auto product = async::gemm(capped, 1, whole(a), whole(x), 0, whole(b));
    EXPECT_FALSE(gesv(capped, whole(a), whole(b)).singular());
    product.get();
    EXPECT_TRUE(close(b, x, 1e-7));
    EXPECT_EQ(gpu::locate(a.block().data).kind, gpu::Address::Kind::pageable);
}

TEST_F(GpuCapped, CholeskyQrAndTheInverseSolveTheSameSystem) {
    const Runtime capped = start();
    const auto given = mirrored(Triangle::lower, true, Dense<double>::tame(order, 1));
    const auto x = Dense<double>::random({order, 2}, 2);
    const auto whole = [](Dense<double>& dense) {
        return view(dense.block().data, dense.rows(), dense.cols(), dense.block().ld);
    };
    for (int method = 0; method < 4; ++method) {
        auto a = given;
        auto b = product(given, x);
        if (method < 2) posv(capped, Triangle(method), whole(a), whole(b));
        if (method == 2) gels(capped, whole(a), whole(b));
        if (method == 3) {
            std::vector<Index> pivots(order);
            getrf(capped, whole(a), pivots);
            getri(capped, whole(a), pivots);
            b = product(a, b);
        }
        EXPECT_TRUE(close(b, x, 1e-13)) << method;
    }
}

}  // namespace
}  // namespace inlay::test
