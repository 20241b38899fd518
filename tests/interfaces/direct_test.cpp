// Short blocking calls, which the caller's own thread runs on a GPU. The routines' other tests
// reach them too, whenever they draw no tile width.

#include "runtime/starpu/workers.hpp"
#include "tests/support/algebra.hpp"
#include "tests/support/oracle.hpp"

namespace inlay::test {
namespace {

class GpuDirect : public NeedsGpu {
protected:
    static Index tasks_in(const std::function<void()>& calls) {
        use_tiles({});
        const auto count = [] {
            const Activity activity = engine().workers().activity();
            return Index(activity.cpu_tasks + activity.gpu_tasks);
        };
        const Index before = count();
        calls();
        return count() - before;
    }
    static Placed<double> on_gpu(const Dense<double>& a) { return {a, std::nullopt, false, true}; }
};

TEST_F(GpuDirect, LuOfAnyShapeIsLapacksAndMakesNoTask) {
    for_all([] {
        auto a = any_dense<double>({between(1, 150), either() ? between(1, 150) : 5000});
        for (Index row = 0, zero = between(0, 300); zero < a.cols() && row < a.rows(); ++row)
            a(row, zero) = 0;
        Placed placed(a, false);
        std::vector<Index> pivots(std::min(a.rows(), a.cols()));
        LuStatus status;
        RC_ASSERT(tasks_in([&] { status = getrf(runtime(), placed.matrix(), pivots); }) == 0);
        const oracle::Factors wanted = oracle::Reference<double>::getrf(a.block());
        for (Index& pivot : pivots) --pivot;
        RC_ASSERT(pivots == wanted.pivots);
        RC_ASSERT(status.info == wanted.info);
        must(close(placed.result(), a, 1e-10));
    });
}

TEST_F(GpuDirect, ItKeepsItsPlaceAfterCallsThatAreUnderWay) {
    constexpr Index n = 1500;
    auto ones = on_gpu(Dense<double>({n, n}, 1));
    auto sums = on_gpu(Dense<double>({n, n}));
    auto corner = on_gpu(Dense<double>({2, 2}));
    const auto square = [&] {
        const Matrix<double> part = sums.matrix().sub({n - 2, n}, {n - 2, n});
        gemm(runtime(), 1, part, part, 0, corner.matrix());
    };
    use_tiles({});
    auto earlier = async::gemm(runtime(), 1, ones.matrix(), ones.matrix(), 0, sums.matrix());
    square();
    EXPECT_TRUE(close(corner.result(), Dense<double>({2, 2}, 2 * n * n)));
    earlier.get();
    EXPECT_EQ(tasks_in(square), 0);
}

TEST_F(GpuDirect, ATraceShowsItAndBadArgumentsAreNamed) {
    auto a = on_gpu(Dense<double>({3, 3}, 1));
    auto c = on_gpu(Dense<double>({3, 3}));
    use_tiles({});
    engine().recorder().start();
    gemm(runtime(), 1, a.matrix(), a.matrix(), 0, c.matrix());
    engine().recorder().stop();
    EXPECT_EQ(engine().timeline().runs.size(), 1U);
    EXPECT_THAT([&] { gemm(runtime(), 1, a.matrix(), c.matrix(), 0, c.matrix()); },
                throws_saying("overlaps"));
    EXPECT_THAT([&] { getrf(runtime(), a.matrix(), {}); }, throws_saying("must be 3 pivots"));
}

}  // namespace
}  // namespace inlay::test
