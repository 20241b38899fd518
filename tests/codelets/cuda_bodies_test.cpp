// Each CUDA body against its CPU body. The CPU bodies meet the oracle in the algorithms' tests.

#ifdef INLAY_WITH_CUDA

#include "codelets/blas/gemm.hpp"
#include "codelets/blas/trsm.hpp"
#include "codelets/cholesky/factor_cholesky.hpp"
#include "codelets/entrywise/checksum.hpp"
#include "codelets/entrywise/copy.hpp"
#include "codelets/entrywise/hpl_generator.hpp"
#include "codelets/entrywise/row_norms.hpp"
#include "codelets/entrywise/scale.hpp"
#include "codelets/entrywise/scale_rows.hpp"
#include "codelets/lu/factor_panel.hpp"
#include "codelets/lu/solve_by_inverse.hpp"
#include "codelets/lu/spread_panel.hpp"
#include "codelets/lu/swap_rows.hpp"
#include "codelets/qr/factor_qr.hpp"
#include "codelets/qr/inner_products.hpp"
#include "tests/support/algebra.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

/// With the padding, which a body must leave alone.
template <class T>
Dense<T> whole_storage(Dense<T>& a) {
    Dense<T> flat(Shape{std::ssize(a.storage()), 1});
    std::copy(a.storage().begin(), a.storage().end(), flat.storage().begin());
    return flat;
}

template <class Codelet, class... Entries>
testing::AssertionResult bodies_agree(const Codelet& codelet, double tolerance,
                                      Dense<Entries>... operands) {
    static gpu::Stream& stream = *new gpu::Stream(nullptr);  // outlives CUDA's own exit
    testing::AssertionResult result = testing::AssertionSuccess();
    const auto compare = [&](auto& twin, auto& operand) {
        if (result)
            result = close(whole_storage(twin.fetched()), whole_storage(operand), tolerance);
    };
    [&](auto... twins) {
        codelet.cuda(stream, twins.block()...);
        codelet.cpu(operands.block()...);
        (compare(twins, operands), ...);
    }(OnGpu(operands)...);
    return result;
}

template <class T>
Dense<T> any_matrix(Shape shape) {
    return Dense<T>::random(shape, between(0, 1000), either());
}

Dense<int> any_pivots(Index count, Index rows) {
    Dense<int> table({count, codelets::Pivots<int>::columns}, 0);
    const codelets::Pivots<int> pivots{table.block()};
    for (Index t = 0; t < count; ++t) pivots.row(t) = int(between(t, rows - 1));
    for (int t = 0; t < count; ++t) pivots.resolve(t, &pivots.row(0));
    return table;
}

Runs any_runs(Index from_extent, Index to_extent, Index longest) {
    Runs runs;
    for (Run run{0, between(0, 1), between(1, longest)};
         run.from + run.length <= from_extent && run.to + run.length <= to_extent;
         run = {run.from + run.length + between(0, 1), run.to + run.length + 1,
                between(1, longest)}) {
        runs.push_back(run);
    }
    return runs.empty() ? Runs{{0, 0, 1}} : runs;
}

template <class T>
class GpuBodyOf : public NeedsGpu {};
TYPED_TEST_SUITE(GpuBodyOf, Scalars, );

using GpuChecksum = NeedsGpu;

TEST_F(GpuChecksum, IsTheSameAsTheCores) {
    auto a = Dense<double>::random({1001, 37}, 5, true);
    const OnGpu twin(a);
    OnGpu sum(Dense<double>({1, 1}, 0));
    gpu::Stream stream(nullptr);
    const auto as_bits = [](void* data) {
        return Block<std::uint64_t>{static_cast<std::uint64_t*>(data), 1, 1, 1};
    };
    std::uint64_t expected = 0;
    codelets::Checksum{}.cpu(a.block(), as_bits(&expected));
    codelets::Checksum{}.cuda(stream, twin.block(), as_bits(sum.block().data));
    EXPECT_EQ(std::bit_cast<std::uint64_t>(sum.fetched().storage()[0]), expected);
}

TYPED_TEST(GpuBodyOf, Copy) {
    using T = TypeParam;
    for_all([] {
        const Shape shape{between(1, 900), between(1, 70)};
        const codelets::Copy<T> copy{any_runs(shape.rows, shape.rows, either() ? 1 : 80),
                                     any_runs(shape.cols, shape.cols, 40),
                                     either() ? codelets::Merge::add : codelets::Merge::replace,
                                     either()};
        must(bodies_agree(copy, 0, any_matrix<T>(shape), any_matrix<T>(shape)));
    });
}

TYPED_TEST(GpuBodyOf, InnerProducts) {
    using T = TypeParam;
    const auto agree = [](Index rows, Shape c, bool b_by_rows) {
        return bodies_agree(codelets::InnerProducts<T>{-1},
                            10 * std::sqrt(double(rows)) * epsilon<T>,
                            Dense<T>::random({rows, c.rows}, 1),
                            Dense<T>::random({rows, c.cols}, 2, b_by_rows), Dense<T>(c, T(9)));
    };
    for_all([&] {
        must(agree(between(1, either() ? 100 : 5000), {between(1, 20), between(1, 20)}, either()));
    });
    if constexpr (sizeof(T) == 16) {  // the scratch memory has room for some runs, or too few
        EXPECT_TRUE(agree(17001, {511, 511}, false));
        EXPECT_TRUE(agree(4100, {730, 730}, true));
    }
}

TYPED_TEST(GpuBodyOf, WeightedRowSums) {
    using T = TypeParam;
    for_all([] {
        const auto a = any_matrix<T>({between(1, 250), between(1, 250)});
        const Index count = between(1, 16);
        must(bodies_agree(codelets::WeightedRowSums<T>{}, double(a.cols()) * epsilon<double>, a,
                          Dense<double>::random({a.cols(), count}, 1),
                          Dense<double>({a.rows(), count}, 9.0)));
    });
}

TYPED_TEST(GpuBodyOf, ScaleAndRowNorms) {
    using T = TypeParam;
    for_all([] {
        const auto a = any_matrix<T>({between(1, 100), between(1, 100)});
        must(bodies_agree(codelets::Scale<T>{T(either() ? 0 : 3)}, 0, a));
        must(bodies_agree(codelets::RowNorms<T>{codelets::VectorNorm(between(0, 2))},
                          10 * double(a.cols()) * epsilon<T>, a,
                          Dense<double>({a.rows(), 1}, 9.0)));
    });
}

TYPED_TEST(GpuBodyOf, Gemm) {
    using T = TypeParam;
    for_all([] {
        const Index m = between(1, 90);
        const Index n = between(1, 90);
        const Index k = between(1, 90);
        must(bodies_agree(codelets::Gemm<T>{{T(-2), T(either() ? 0 : 3)}}, 100 * epsilon<T>,
                          any_matrix<T>({m, k}), any_matrix<T>({k, n}), any_matrix<T>({m, n})));
    });
}

TYPED_TEST(GpuBodyOf, Trsm) {
    using T = TypeParam;
    for_all([] {
        const Index n = between(1, 300);
        const codelets::Trsm<T> trsm{either() ? Triangle::lower : Triangle::upper,
                                     either() ? Diagonal::unit : Diagonal::non_unit};
        must(bodies_agree(trsm, 50 * epsilon<T>, Dense<T>::tame(n, n, either()),
                          any_matrix<T>({n, between(0, 7) == 0 ? 2301
                                            : either()         ? between(1, 4)
                                                               : between(1, 40)})));
    });
    const codelets::Trsm<T> upper{Triangle::upper, Diagonal::non_unit};
    EXPECT_TRUE(bodies_agree(upper, 50 * epsilon<T>, Dense<T>::tame(301, 301),
                             Dense<T>::random({301, 9001}, 1, true)));
}

TYPED_TEST(GpuBodyOf, FactorCholesky) {
    using T = TypeParam;
    const auto agree = [](Index order, bool row_major) {
        auto a = Dense<T>::random({order, order}, order, row_major);
        for (Index i = 0; i < order; ++i) a(i, i) = T(Real<T>(order + 1));
        return bodies_agree(codelets::FactorCholesky<T>{}, 4 * double(order) * epsilon<T>, a);
    };
    for_all([&] { must(agree(between(1, either() ? 40 : 300), either())); });
    for (const Index order : {512, 1024, 1300}) EXPECT_TRUE(agree(order, order == 1024)) << order;
}

TYPED_TEST(GpuBodyOf, SwapsAndSolveByInverse) {
    using T = TypeParam;
    for_all([] {
        const Index n = between(1, between(0, 4) == 0 ? 600 : 150);
        const auto tile = any_matrix<T>({n + between(0, 60), between(1, 50)});
        const Dense<int> pivots = any_pivots(n, tile.rows());
        const auto lower = Dense<T>::tame(n, n);
        Dense<T> inverse({n, n + 1}, T(7));
        must(bodies_agree(codelets::SwapRows<T>{}, 0, pivots, tile));
        must(bodies_agree(codelets::InvertUnitLower<T>{}, 50 * epsilon<T>, lower, inverse));
        codelets::InvertUnitLower<T>{}.cpu(lower.block(), inverse.block());
        inverse(0, n) = T(either() ? 0 : 1);
        must(bodies_agree(codelets::SwapAndSolve<T>{}, 50 * epsilon<T>, pivots, lower, inverse,
                          tile));
    });
}

template <class T>
testing::AssertionResult panels_agree(Shape shape) {
    // Below 1, so that the pivots must be equal.
    return bodies_agree(codelets::FactorPanel<T>{}, 1e4 * epsilon<T>,
                        Dense<T>::random(shape, shape.rows),
                        Dense<int>({shape.cols, codelets::Pivots<int>::columns}, -1));
}

TYPED_TEST(GpuBodyOf, FactorPanel) {
    for_all([] {
        const Index width = between(1, 80);
        must(panels_agree<TypeParam>(
            {width + (either() ? between(0, 3) : between(0, 1500)), width}));
    });
}

// The team is one rank, so the GPU's kernel asks the host about each column, and gets its own
// answer.
TYPED_TEST(GpuBodyOf, FactorSpreadPanel) {
    using Spread = codelets::FactorSpreadPanel<TypeParam>;
    for (const Shape shape :
         {Shape{1, 1}, {45, 45}, {3001, 97}, {20000, 70}, {70001, 37}, {300000, 9}}) {
        const auto team =
            std::make_shared<Team>(Communicator(), std::vector{0}, Spread::traffic(shape.cols));
        EXPECT_TRUE(bodies_agree(Spread{{}, Range{0, shape.rows}, team}, 1e4 * epsilon<TypeParam>,
                                 Dense<TypeParam>::random(shape, shape.rows),
                                 Dense<int>({shape.cols, codelets::Pivots<int>::columns}, -1)))
            << shape.rows << " rows";
    }
}

template <class T>
testing::AssertionResult reflectors_agree(const Dense<T>& a) {
    const Dense<T> dirty({a.cols(), a.cols()}, T(9));
    return bodies_agree(codelets::FactorQr<T>{}, 200 * std::sqrt(double(a.rows())) * epsilon<T>, a,
                        dirty, dirty);
}

// One block, a cluster, a grid, and a panel that is too tall for the registers.
constexpr std::array qr_heights{Index{90}, Index{1500}, Index{9001}, Index{70001}};

TYPED_TEST(GpuBodyOf, FactorQr) {
    using T = TypeParam;
    for_all([] {
        const Index width = between(1, 80);
        const Index rows = width + (either() ? between(0, 3) : between(0, 1500));
        auto a = Dense<T>::random({rows, width}, rows);
        for (Index i = 0; i < width; ++i) a(i, i) += 8;  // no sign then depends on rounding
        must(reflectors_agree(a));
    });
    for (const Index rows : qr_heights) {
        auto a = Dense<T>::random({rows, rows == 1500 ? 301 : rows > 10000 ? 9 : 41}, 3);
        for (Index i = 0; i < a.cols(); ++i) a(i, i) += 8;
        EXPECT_TRUE(reflectors_agree(a)) << rows << " rows";
        a.for_each([&](Index i, Index j) { a(i, j) = i > j || j == 5 ? T(0) : a(i, j); });
        EXPECT_TRUE(reflectors_agree(a)) << rows << " rows of a triangle";
    }
}

TYPED_TEST(GpuBodyOf, ReflectorsDependNeitherOnTheColumnsUnitsNorOnALaterNan) {
    using T = TypeParam;
    constexpr Index width = 40;
    const auto reflectors_of = [](const Dense<T>& a) {
        const Dense<T> square(Shape{width, width});
        OnGpu v(a);
        const OnGpu r(square);
        const OnGpu t(square);
        gpu::Stream stream(nullptr);
        codelets::FactorQr<T>{}.cuda(stream, v.block(), r.block(), t.block());
        return top_left(v.fetched(), {a.rows(), width - 1});
    };
    constexpr int far = std::numeric_limits<Real<T>>::max_exponent * 3 / 4;
    for (const Index rows : std::span(qr_heights).first(3)) {
        auto a = Dense<T>::random({rows, width}, 5);
        for (Index i = 0; i < width; ++i) a(i, i) += 8;
        const Dense<T> expected = reflectors_of(a);
        a.for_each(
            [&](Index i, Index j) { a(i, j) *= std::ldexp(Real<T>(1), int(j % 3 - 1) * far); });
        a(rows - 1, width - 1) = T(not_a_number);
        EXPECT_TRUE(close(reflectors_of(a), expected, 20 * epsilon<T>)) << rows << " rows";
    }
}

using GpuBody = NeedsGpu;

TEST_F(GpuBody, AClustersBlocksGrowWithThePanelUntilItNeedsAGrid) {
    for (const Index rows : {2049, 3000, 5555, 8192, 8230})
        EXPECT_TRUE(panels_agree<double>({rows, 97})) << rows << " rows";
    EXPECT_TRUE(panels_agree<double>({700, 421}));  // more columns than one round of swaps takes
}

TEST_F(GpuBody, TallPanelsNarrowTheirLeavesAndThenSpill) {
    EXPECT_TRUE(panels_agree<double>({20000, 70}));
    EXPECT_TRUE(panels_agree<double>({70000, 40}));
    EXPECT_TRUE(panels_agree<double>({250000, 17}));
    EXPECT_TRUE(panels_agree<double>({1000000, 6}));
}

TEST_F(GpuBody, ScaleRowsAndRaiseDiagonal) {
    for_all([] {
        const Shape shape{between(1, 300), between(1, 70)};
        const auto column = Dense<double>::random({shape.rows, 1}, 1);
        must(bodies_agree(codelets::ScaleRows<double>{}, 0, column, any_matrix<double>(shape),
                          any_matrix<float>(shape)));
        must(bodies_agree(codelets::RaiseDiagonal{}, 0, column,
                          any_matrix<double>({shape.rows, shape.rows})));
    });
}

TEST_F(GpuBody, HplGenerator) {
    IndexSet rows(Range{3, 300});
    rows.append({99000, 99130});
    for (const bool row_major : {false, true}) {
        EXPECT_TRUE(bodies_agree(codelets::GenerateHpl<double>{rows, 99990, 100000}, 0,
                                 Dense<double>({rows.size(), 11}, 0, row_major)));
        EXPECT_TRUE(bodies_agree(codelets::RoundHpl{{rows, 99125, 100000}}, 0,
                                 Dense<double>::random({rows.size(), 2}, 1),
                                 Dense<float>({rows.size(), 11}, 0, row_major)));
    }
    for (const bool of_moduli : {false, true}) {
        EXPECT_TRUE(bodies_agree(codelets::MultiplyHpl{700, of_moduli}, 1e-12,
                                 Dense<double>::random({1001, 1}, 2), Dense<double>({301, 1}, 0)));
    }
}

}  // namespace
}  // namespace inlay::test

#endif
