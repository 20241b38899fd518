// The other triangle is never written, not even with its own values.

#include <thread>

#include "interfaces/memory/written_part.hpp"
#include "runtime/base/float_mode.hpp"
#include "tests/support/algebra.hpp"

namespace inlay::test {
namespace {

TEST(WrittenPart, ItsPatchesCoverJustTheTriangleOfAnyTile) {
    for_all([] {
        const auto any_indices = [] {
            IndexSet indices;
            const Index block = between(1, 30);
            const Index step = block * between(1, 3);
            for (Index first = between(0, 40), left = between(1, 4); left-- > 0; first += step)
                indices.append({first, first + block});
            return indices;
        };
        const IndexSet rows = any_indices();
        const IndexSet cols = any_indices();
        const inlay::Tiling tiling{
            .tile = {}, .written = any_triangle(), .diagonal = Diagonal(between(0, 1))};
        detail::WrittenPart written;
        written.note_write(Layout::column_major, tiling);
        Dense<double> covered({rows.size(), cols.size()}, 0.0);
        for (const Patch& patch : detail::patches_of(written.of_tile(cols, rows), cols.size())) {
            for (Index j = patch.cols.begin; j < patch.cols.end; ++j) {
                const Index lower = patch.slanted ? j - patch.cols.begin : 0;
                RC_ASSERT(patch.rows.begin >= 0 && patch.rows.end + lower <= rows.size());
                for (Index i = patch.rows.begin; i < patch.rows.end; ++i) covered(i + lower, j) = 1;
            }
        }
        covered.for_each([&](Index i, Index j) {
            const Index row = rows.at({i, i + 1}).hull().begin;
            const Index col = cols.at({j, j + 1}).hull().begin;
            const bool expected = row == col ? tiling.diagonal == Diagonal::non_unit
                                             : lies_in(tiling.written.value(), row, col);
            RC_ASSERT((covered(i, j) == 1) == expected);
        });
    });
}

TEST(WrittenPart, ALargeTriangleTakesFewCopies) {
    const IndexSet all(Range{0, 4096});
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
        detail::WrittenPart written;
        written.note_write(Layout::column_major, {.tile = {}, .written = triangle});
        EXPECT_LE(detail::patches_of(written.of_tile(all, all), all.size()).size(), 2 * 12 + 2);
    }
}

#ifdef INLAY_WITH_CUDA_RUNTIME
/// Another thread keeps adding 1 to the entries just outside the triangle.
class GpuOtherTriangle : public NeedsGpu {
protected:
    static constexpr Index n = 4000;

    static Runtime start(std::optional<std::size_t> gpu_memory) {
        stop_engine();
        EngineOptions options = engine_options();
        options.resources = {.cpus = 2, .gpus = 1, .gpu_memory = gpu_memory};
        return Runtime(detail::Session::start(options, {}));
    }

    static void check(const Runtime& on, const Matrix<double>& a, int rounding = FE_TONEAREST) {
        for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
            fill(on, a, [](Index i, Index j) { return i == j ? 4.0 : 0.0; });
            double* const outside = a.data() + (triangle == Triangle::lower ? a.ld() : 1);
            const std::size_t pitch = (a.ld() + 1) * sizeof(double);
            std::vector<double> seen(a.rows() - 1);
            const auto add_one = [&] {
                cudaMemcpy2D(seen.data(), 8, outside, pitch, 8, seen.size(), cudaMemcpyDefault);
                for (double& entry : seen) ++entry;
                cudaMemcpy2D(outside, pitch, seen.data(), 8, 8, seen.size(), cudaMemcpyDefault);
                cudaStreamSynchronize(nullptr);
            };
            double rounds = 1;
            std::jthread other([&](const std::stop_token& done) {
                for (; !done.stop_requested(); ++rounds) add_one();
            });
            {
                const RoundingScope mode(rounding);
                const std::vector<double> ones(a.rows(), 1);
                syrk(on, triangle, 1, view(ones.data(), a.rows(), 1, a.rows()), 1, a);
                EXPECT_EQ(potrf(on, triangle, a).info, 0);
            }
            other = {};
            add_one();
            EXPECT_EQ(std::ranges::count(seen, rounds), std::ssize(seen));
            const Index last = a.rows() - 1;
            const auto corner = triangle == Triangle::lower ? a.sub({last, last + 1}, {0, 1})
                                                            : a.sub({0, 1}, {last, last + 1});
            EXPECT_NEAR(norm(on, Norm::max, corner), 1 / std::sqrt(5), 1e-15);
        }
    }
};

TEST_F(GpuOtherTriangle, IsKeptBeyondTheGpusMemory) {
    const Runtime on = start(64 << 20);
    double* entries = nullptr;
    gpu::check(cudaMallocHost(reinterpret_cast<void**>(&entries), n * n * sizeof(double)),
               "allocating");
    check(on, view(entries, n, n, n));
    cudaFreeHost(entries);
}

TEST_F(GpuOtherTriangle, IsKeptInASmallMatrixOnTheHost) {
    std::vector<double> entries(std::size_t{500} * 500);
    check(start({}), view(entries.data(), 500, 500, 500));
}

TEST_F(GpuOtherTriangle, IsKeptWhereCoresWorkOnAGpusMatrix) {
    const OnGpu<double> entries(Dense<double>({1000, 1000}));
    check(start({}), view(entries.block().data, 1000, 1000, entries.block().ld), FE_UPWARD);
}
#endif

}  // namespace
}  // namespace inlay::test
