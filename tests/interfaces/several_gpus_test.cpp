// One rank with several GPUs: inlay-tests --workers=gpus.

#include "inlay/inlay.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

class GpuSeveral : public NeedsGpu {
protected:
    void SetUp() override {
        NeedsGpu::SetUp();
        if (!IsSkipped() && engine().gpu_count() < 2) GTEST_SKIP() << "it needs several GPUs";
    }

    Matrix<double> on_first_gpu(Index rows, Index cols) {
        const MemoryPool::Source source = gpu::memory_source(engine().resources().gpus[0].device);
        const std::size_t bytes = rows * cols * sizeof(double);
        void* const data = source.allocate(bytes);
        owned.emplace_back(data, [=](void* unused) { source.release(unused, bytes); });
        return view(static_cast<double*>(data), rows, cols, rows);
    }

    /// The most bytes that the last GPU has had, since this was last asked.
    static double lent() {
        return double(engine().pool(engine().gpu_count() - 1).take_peak_used());
    }

    std::vector<std::shared_ptr<void>> owned;
};

TEST_F(GpuSeveral, EachLinkHasItsMeasuredRate) {
    const MemoryNodes& nodes = engine().memory();
    const gpu::LinkRates& measured = engine().resources().links;
    for (int from = no_gpu; from < engine().gpu_count(); ++from) {
        for (int to = from + 1; to < engine().gpu_count(); ++to) {
            EXPECT_NEAR(nodes.link_rate(nodes.node_of(from), nodes.node_of(to)),
                        measured[from + 1][to + 1], 1e6);
        }
    }
}

TEST_F(GpuSeveral, TheOthersHelpWithALargeMatrixOnly) {
    const double link = engine().resources().links[1].back();
    if (link < 600e9 || engine().least_gpu_memory() < std::size_t{16} << 30)
        GTEST_SKIP() << "help would not pay, with these GPUs and " << link << " bytes a second";
    for (const Index order : {3000, 18000}) {
        const Matrix<double> given = on_first_gpu(order, order);
        const Matrix<double> a = on_first_gpu(order, order);
        const Matrix<double> x = on_first_gpu(order, 1);
        const Matrix<double> b = on_first_gpu(order, 1);
        fill_random(runtime(), given, Random::normal(1));
        fill_random(runtime(), x, Random::normal(2));
        const auto expect_help = [&](const char* routine) {
            const double share = double(order * order) * sizeof(double) / engine().gpu_count();
            EXPECT_EQ(lent() > share / 2, order > 3000) << routine << " of order " << order;
        };
        // B = A X for the solver, and then the norm of A X - B as it has found X.
        const auto residual = [&](const auto& make_a, const auto& solve) {
            const Matrix<double> found = on_first_gpu(order, 1);
            make_a();
            gemm<double>(runtime(), 1, a, x, 0, b);
            copy<double>(runtime(), b, found);
            const double size = norm<double>(runtime(), Norm::max, b);
            lent();
            solve(found);
            expect_help("a factorization");
            make_a();
            gemm<double>(runtime(), -1, a, found, 1, b);
            return norm<double>(runtime(), Norm::max, b) / size;
        };
        const auto general = [&] { copy<double>(runtime(), given, a); };
        const auto positive = [&] {
            lent();
            gemm<double>(runtime(), 1, given, given.transposed(), 0, a);
            expect_help("gemm");
        };
        // In two calls, so that the factors must have come home.
        const auto by_lu = [&](const Matrix<double>& y) {
            std::vector<Index> pivots(order);
            getrf(runtime(), a, std::span(pivots));
            getrs<double>(runtime(), Op::none, a, pivots, y);
        };
        EXPECT_LT(residual(general, by_lu), 1e-9);
        EXPECT_LT(residual(general, [&](const auto& y) { gels(runtime(), a, y); }), 1e-9);
        EXPECT_LT(
            residual(positive, [&](const auto& y) { posv(runtime(), Triangle::lower, a, y); }),
            1e-9);
    }
}

}  // namespace
}  // namespace inlay::test
