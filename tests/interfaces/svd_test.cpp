// The SVD, the polar decomposition and least squares of any rank.

#include "tests/support/singular.hpp"

namespace inlay::test {
namespace {

template <class T>
class GridSvdOf : public testing::Test {};
TYPED_TEST_SUITE(GridSvdOf, Scalars, );

/// Square, tall or wide, and now and then beyond two widths of the band.
Shape any_shape() {
    const Index steps = between(0, 4) == 0 ? between(63, 135) : between(0, 30);
    const Index longer = steps + (either() ? between(0, 3) : between(0, 2 * steps + 2));
    return either() ? Shape{longer, steps} : Shape{steps, longer};
}

template <class T>
Dense<T> any_of_rank(Shape shape, Index rank) {
    if (rank == std::min(shape.rows, shape.cols)) return any_dense<T>(shape);
    return product(any_dense<T>({shape.rows, rank}), any_dense<T>({rank, shape.cols}));
}

Index any_rank(Shape shape) {
    const Index steps = std::min(shape.rows, shape.cols);
    return either() ? steps : between(0, steps / 2);
}

template <class T>
Dense<T> dirty(Shape shape) {
    return Dense<T>(shape, T(not_a_number));
}

template <class T>
Decomposed<T> thin_svd(const Dense<T>& a, Index block) {
    const Index steps = std::min(a.rows(), a.cols());
    auto placed = Placed<T>::in_blocks(a, block);
    auto u = Placed<T>::in_blocks(Dense<T>(Shape{a.rows(), steps}), block);
    auto vh = Placed<T>::in_blocks(Dense<T>(Shape{steps, a.cols()}), block);
    std::vector<Real<T>> values(steps);
    svd(runtime(), placed.matrix(), values, u.matrix(), vh.matrix());
    return {values, u.result(), vh.result()};
}

TYPED_TEST(GridSvdOf, AnyShapeAndRankWithAnyNumberOfVectors) {
    using T = TypeParam;
    for_a_few([] {
        const bool distributed = draw_setting();
        const Shape shape = any_shape();
        const Index steps = std::min(shape.rows, shape.cols);
        const Op op = any_op();
        const auto a = any_of_rank<T>(shape, any_rank(shape));
        const auto any_count = [&](Index all) {
            return std::array{Index{0}, steps, all, between(0, all)}[between(0, 3)];
        };
        Placed stored(a.under(op), distributed);
        Placed u(dirty<T>({shape.rows, any_count(shape.rows)}), distributed);
        Placed vh(dirty<T>({any_count(shape.cols), shape.cols}), distributed);
        std::vector<Real<T>> values(steps);
        either() ? svd(runtime(), stored.under(op), values, u.matrix(), vh.matrix())
                 : async::svd(runtime(), stored.under(op), values, u.matrix(), vh.matrix()).get();
        must(close(stored.result(), a.under(op)));
        const Decomposed<T> found{values, u.result(), vh.result()};
        must(found.is_of(a));

        // Also without its partner, a vector has its value as the length of its product with A.
        const double tolerance = 100 * epsilon<T> * (steps > 0 ? values[0] : 0);
        for (const Dense<T>& rows :
             {product(found.u.under(Op::adjoint), a), product(found.vh, a.under(Op::adjoint))}) {
            for (Index i = 0; i < rows.rows(); ++i) {
                double squares = 0;
                for (Index j = 0; j < rows.cols(); ++j) squares += std::norm(rows(i, j));
                RC_ASSERT(std::abs(std::sqrt(squares) - (i < steps ? values[i] : 0)) <= tolerance);
            }
        }
    });
}

TYPED_TEST(GridSvdOf, ThePolarFactorsOnEitherSide) {
    using T = TypeParam;
    for_a_few([] {
        const bool distributed = draw_setting();
        const Shape shape = any_shape();
        const Side side = Side(between(0, 1));
        const Index order = side == Side::left ? shape.rows : shape.cols;
        const auto a = any_of_rank<T>(shape, any_rank(shape));
        Placed stored(a, distributed);
        Placed of_u(dirty<T>(shape), distributed);
        Placed of_p(dirty<T>({order, order}), distributed);
        polar(runtime(), side, stored.matrix(), of_u.matrix(), of_p.matrix());
        const Dense<T> u = of_u.result();
        Dense<T> p = of_p.result();
        const double size = double(shape.rows + shape.cols);
        const double tolerance = 4 * size * epsilon<T> * one_norm_of(a);
        must(close(side == Side::left ? product(p, u) : product(u, p), a, tolerance));
        RC_ASSERT(loss_of_orthogonality(shape.rows < shape.cols ? u.under(Op::adjoint) : u) <=
                  10 * size);
        must(close(p, p.under(Op::adjoint)));
        for (const double value : oracle::Reference<T>::heev(p.block()))
            RC_ASSERT(value >= -tolerance);
    });
}

TYPED_TEST(GridSvdOf, LeastSquaresGiveNetlibsShortestSolution) {
    using T = TypeParam;
    for_a_few([] {
        const bool distributed = draw_setting();
        const Shape shape = any_shape();
        const auto [m, n] = shape;
        const Index rank = any_rank(shape);
        const auto a = any_of_rank<T>(shape, rank);
        const Index count = between(0, 5);
        auto b = any_dense<T>({std::max(m, n), count + 1});  // netlib's writes one column at least
        auto expected = b;
        b.for_each([&](Index i, Index j) {
            if (i < m) return;
            b(i, j) = T(not_a_number);
            expected(i, j) = 0;
        });
        const double rcond = 40 * epsilon<T>;
        auto lost = a;
        const Index netlibs =
            oracle::Reference<T>::gelss(lost.block(), expected.block(), Real<T>(rcond));

        Placed stored(a, distributed);
        Placed x(top_left(b, {b.rows(), count}), distributed);
        std::vector<Real<T>> values(std::min(m, n));
        const Index found = gelsd(runtime(), stored.matrix(), x.matrix(), values, rcond).rank;
        RC_ASSERT(found == rank);
        RC_ASSERT(found == netlibs);
        must(Decomposed<T>{values, Dense<T>(Shape{m, 0}), Dense<T>(Shape{0, n})}.is_of(a));
        const double condition = rank > 0 ? values[0] / values[rank - 1] : 0;
        const double tolerance = 100 * epsilon<T> * condition *
                                 (one_norm_of(expected) + (rank > 0 ? 1 / values[rank - 1] : 0));
        const Dense<T> solved = x.result();
        must(close(top_left(solved, {n, count}), top_left(expected, {n, count}), tolerance));
        for (Index j = 0; j < count && rank == n; ++j) {
            double difference = 0;
            for (Index i = n; i < m; ++i)
                difference += std::norm(solved(i, j)) - std::norm(expected(i, j));
            RC_ASSERT(std::abs(difference) <= 20 * epsilon<T> * double(m) * (1 + condition));
        }
    });
}

template <class T>
class GridHardSvdOf : public testing::Test {};
TYPED_TEST_SUITE(GridHardSvdOf, Scalars, );

/// With --gtest_output, the file has each matrix's figures.
template <class T>
void expect_hard_squares_decomposed(Index order, Index block) {
    for (const auto& [name, a] : hard_squares<T>(order)) {
        const testing::AssertionResult result = thin_svd(a, block).is_of(a);
        EXPECT_TRUE(result) << name;
        testing::Test::RecordProperty(fmt::format("{}, order {}", name, order), result.message());
    }
}

TYPED_TEST(GridHardSvdOf, ErrorsAreWithinTenTimesNetlibs) {
    expect_hard_squares_decomposed<TypeParam>(world().size() > 1 ? 40 : 100, 32);
}

class GpuSvd : public NeedsGpu {};

TEST_F(GpuSvd, LargerHardMatrices) {
    expect_hard_squares_decomposed<double>(330, 256);
    expect_hard_squares_decomposed<std::complex<float>>(200, 128);
}

TEST_F(GpuSvd, HardMatricesThatGoToCusolverFirst) {
    expect_hard_squares_decomposed<double>(180, 256);
    expect_hard_squares_decomposed<std::complex<float>>(150, 256);
}

TEST_F(GpuSvd, ADiagonalAmongEntriesWhoseSquaresUnderflow) {
    constexpr Index n = 180;
    for (const double tiny : {1e-156, 1e-160, 1e-162}) {
        auto a = Dense<double>::random({n, n}, 1);
        a.for_each([&](Index i, Index j) { a(i, j) = i == j ? 1 + a(i, j) : tiny * a(i, j); });
        EXPECT_TRUE(thin_svd(a, 256).is_of(a)) << tiny;
    }
}

TEST_F(GpuSvd, OnlyASingularMatrixIsTakenFromTheVendorToTheStages) {
    using T = std::complex<double>;
    if (runtime().gpu_count() == 0) GTEST_SKIP() << "there is no GPU worker";
    constexpr Shape shape{150, 131};
    bool in_stages = false;
    auto& hook = runtime().session()->after_stage;
    const Scoped<std::decay_t<decltype(hook)>> noting(hook, [&](const char*) { in_stages = true; });
    use_tiles({});
    for (const Index rank : {shape.cols, Index{10}}) {
        for (const bool full : {true, false}) {
            const double unit = full ? 0x1p-900 : 0x1p900;
            const auto a = product(Dense<T>::random({shape.rows, rank}, 1),
                                   Dense<T>::random({rank, shape.cols}, 2), unit);
            Placed<T> stored(a, {}, false, true);
            Placed<T> u(dirty<T>({shape.rows, full ? shape.rows : shape.cols}), {}, false, true);
            Placed<T> vh(dirty<T>({shape.cols, shape.cols}), {}, false, true);
            std::vector<double> values(shape.cols);
            in_stages = false;
            async::svd(runtime(), stored.matrix(), values, u.matrix(), vh.matrix()).get();
            EXPECT_EQ(in_stages, rank < shape.cols);
            EXPECT_TRUE((Decomposed<T>{values, u.result(), vh.result()}.is_of(a))) << rank;
        }
    }
}

TEST_F(GpuSvd, TheMatrixAndEachSetOfVectorsAreAsLargeAsTheGpus) {
    EngineOptions options = engine_options();
    if (options.resources.gpus == 0) GTEST_SKIP() << "there is no GPU worker";
    stop_engine();
    options.resources.gpu_memory = 3 << 20;
    const Runtime capped(detail::Session::start(options, world(), 64));
    constexpr Index n = 620;
    auto a = Dense<double>::random({n, n}, 1);
    Decomposed<double> found{std::vector<double>(n), a, a};
    const auto seen = [](Dense<double>& all) {
        return view(all.block().data, n, n, all.block().ld);
    };
    svd(capped, seen(a), found.values, seen(found.u), seen(found.vh));
    EXPECT_LT(found.residual(a), n);
    EXPECT_LT(loss_of_orthogonality(found.u), n);
    EXPECT_LT(loss_of_orthogonality(found.vh), n);
}

TEST(GridSvd, CasesThatOtherLibrariesGotWrong) {
    for (const Index block : {1, 64}) {
        for (const double bad : {HUGE_VAL, not_a_number}) {
            Dense<double> ones({3, 3}, 1);
            ones(1, 0) = bad;
            const Decomposed<double> found = thin_svd(ones, block);
            EXPECT_THAT(found.values, testing::Each(testing::IsNan()));
            EXPECT_TRUE(std::isnan(found.u(2, 2)) && std::isnan(found.vh(2, 2)));
        }
        // The companion matrix of exp's Taylor polynomial.
        constexpr Index degree = 26;
        Dense<double> companion(Shape{degree, degree});
        for (Index j = 0; j < degree; ++j) {
            companion(0, j) = (j > 0 ? companion(0, j - 1) : -1) * double(degree - j);
            if (j > 0) companion(j, j - 1) = 1;
        }
        const Decomposed<double> found = thin_svd(companion, block);
        EXPECT_NEAR(found.values[0], 6.089e26, 1e23);
        EXPECT_TRUE(found.is_of(companion));
    }
    Dense<double> bidiagonal = identity<double>(100);
    for (Index i = 1; i < 100; ++i) bidiagonal(i - 1, i) = 10 * epsilon<double>;
    const Decomposed<double> found = thin_svd(bidiagonal, 16);
    EXPECT_THAT(found.values, testing::Each(testing::DoubleNear(1, 11 * epsilon<double>)));
    EXPECT_LT(found.orthogonality(), 100);
}

std::pair<Dense<double>, Index> shortest(const Dense<double>& a, const Dense<double>& b,
                                         Index block, double rcond = -1) {
    auto of_a = Placed<double>::in_blocks(a, block);
    auto x = Placed<double>::in_blocks(b, block);
    std::vector<double> values(std::min(a.rows(), a.cols()));
    const Index rank = gelsd(runtime(), of_a.matrix(), x.matrix(), values, rcond).rank;
    return {top_left(x.result(), {a.cols(), b.cols()}), rank};
}

TEST(GridSvd, LeastSquaresAtBothEndsOfTheRange) {
    for (const Index block : {1, 64}) {
        for (const double size : {0x1p-1030, 1.0, 0x1p1022}) {
            const auto [x, rank] =
                shortest(Dense<double>({3, 2}, size), Dense<double>({3, 1}, size), block, 1e-12);
            EXPECT_EQ(rank, 1);
            EXPECT_TRUE(close(x, {{0.5}, {0.5}}, 1e-15)) << size;
            EXPECT_TRUE(close(shortest({{size}}, {{size}}, block).first, {{1}}));
            // An rcond of 0 keeps a column, however short it is.
            EXPECT_TRUE(
                close(shortest({{size, 0}, {0, 1}}, {{size}, {2}}, block, 0).first, {{1}, {2}}));
        }
        const auto [zeros, no_rank] = shortest(Dense<double>(Shape{2, 2}), {{1}, {1}}, block, 0);
        EXPECT_EQ(no_rank, 0);
        EXPECT_TRUE(close(zeros, {{0}, {0}}));
        EXPECT_TRUE(std::isnan(shortest({{HUGE_VAL, 0}, {0, 1}}, {{1}, {1}}, block).first(1, 0)));
    }
}

TEST(GridSvd, ByDefaultRoundingAddsNothingToTheRank) {
    const auto rank_of = [](Shape shape, Index block, const auto& entry) {
        Dense<double> a(shape);
        a.for_each([&](Index i, Index j) { a(i, j) = double(entry(i, j)); });
        return shortest(a, Dense<double>({std::max(shape.rows, shape.cols), 1}, 1), block).second;
    };
    for (const Index block : {8, 128}) {
        for (const Shape shape : {Shape{11, 4}, Shape{10, 15}, Shape{100, 70}}) {
            EXPECT_EQ(rank_of(shape, block, [](Index, Index) { return 1; }), 1);
            EXPECT_EQ(rank_of(shape, block, [](Index i, Index j) { return 7 * i + j; }), 2);
        }
        const auto indicators = [](Index i, Index j) { return j == 0 || i / 20 + 1 == j; };
        EXPECT_EQ(rank_of({540, 28}, block, indicators), 27);
        // A column that is only short, and a day's time stamps.
        EXPECT_EQ(rank_of({2, 2}, block,
                          [](Index i, Index j) { return i != j   ? 0
                                                        : i == 0 ? 1
                                                                 : 1e-15; }),
                  2);
        EXPECT_EQ(rank_of({50, 2}, block,
                          [](Index i, Index j) { return j == 0 ? 1 : 1'700'000'000 + 1000 * i; }),
                  2);
    }
    const Dense<double> subnormal{{1, 0, 0}, {0, 1e-310, 0}, {0, 0, 0}};
    EXPECT_TRUE(close(shortest(subnormal, {{1}, {1e-310}, {0}}, 64, 0).first, {{1}, {0}, {0}}));
}

TEST(GridSvd, BadArgumentsAreNamed) {
    const auto zeros = [](Index rows, Index cols) {
        return Placed<double>::in_blocks(Dense<double>(Shape{rows, cols}), 2);
    };
    auto a = zeros(4, 3);
    auto tall = zeros(4, 3);
    auto square = zeros(3, 3);
    auto wide = zeros(3, 4);
    std::vector<double> values(3);
    EXPECT_THAT([&] { svd(runtime(), a.matrix(), values, wide.matrix(), square.matrix()); },
                throws_saying("U must have 4 rows"));
    EXPECT_THAT([&] { svd(runtime(), a.matrix(), values, tall.matrix(), wide.matrix()); },
                throws_saying("Vh must have 3 columns"));
    EXPECT_THAT([&] { svdvals(runtime(), a.matrix(), {}); },
                throws_saying("must be 3 entries of values"));
    EXPECT_THAT([&] { polar(runtime(), Side::left, a.matrix(), tall.matrix(), square.matrix()); },
                throws_saying("P must be 4 x 4"));
    EXPECT_THAT([&] { gelsd(runtime(), a.matrix(), square.matrix(), values); },
                throws_saying("B must have 4 rows"));
    EXPECT_THAT([&] { gelsd(runtime(), a.matrix(), tall.matrix(), values, not_a_number); },
                throws_saying("rcond is not a number"));
}

}  // namespace
}  // namespace inlay::test
