// The inverses, and what a factorization tells of its matrix.

#include "tests/support/algebra.hpp"

namespace inlay::test {
namespace {

template <class T>
class GridInverseOf : public testing::Test {};
TYPED_TEST_SUITE(GridInverseOf, Scalars, );

/// Well conditioned, and in need of pivoting.
template <class T>
Dense<T> any_shuffled(Index order) {
    const auto tame = Dense<T>::tame(order, between(0, 1000));
    const Index shift = between(0, order);
    Dense<T> a(tame.shape());
    a.for_each([&](Index i, Index j) { a(i, j) = tame((i + shift) % order, j); });
    return a;
}

template <class T>
Dense<T> lapacks_inverse(Dense<T> a) {
    using Reference = oracle::Reference<T>;
    auto inverse = identity<T>(a.rows());
    const oracle::Factors factors = Reference::getrf(a.block());
    inverse.for_each(
        [&](Index i, Index j) { std::swap(inverse(i, j), inverse(factors.pivots[i], j)); });
    Reference::trsm('L', 'L', 'N', 'U', 1, a.block(), inverse.block());
    Reference::trsm('L', 'U', 'N', 'N', 1, a.block(), inverse.block());
    return inverse;
}

TYPED_TEST(GridInverseOf, AGeneralMatrix) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const auto a = any_shuffled<T>(any_order());
        Placed placed(a, distributed);
        std::vector<Index> pivots(a.rows());
        auto factored = async::getrf(runtime(), placed.matrix(), pivots);
        auto inverted = async::getri(runtime(), placed.matrix(), pivots);
        RC_ASSERT(factored.get().info == 0);
        RC_ASSERT(inverted.get().info == 0);
        must(close(placed.result(), lapacks_inverse(a), 30 * epsilon<T>));
    });
}

TYPED_TEST(GridInverseOf, ATriangleOrADefiniteMatrix) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const Triangle triangle = any_triangle();
        auto a = any_definite<T>(any_order());
        Placed placed(triangle_of(triangle, a, T(not_a_number)), distributed);
        const Index kind = between(0, 2);
        if (kind == 2) {
            potrf(runtime(), triangle, placed.matrix());
            RC_ASSERT(potri(runtime(), triangle, placed.matrix()).info == 0);
        } else {
            RC_ASSERT(trtri(runtime(), triangle, Diagonal(kind), placed.matrix()).info == 0);
            a = triangle_of(triangle, a);
        }
        auto found = triangle_among_nans(triangle, placed.result());
        for (Index i = 0; Diagonal(kind) == Diagonal::unit && i < a.rows(); ++i) {
            RC_ASSERT(found(i, i) == a(i, i));
            found(i, i) = a(i, i) = 1;
        }
        must(close(found, triangle_of(triangle, lapacks_inverse(a)), 30 * epsilon<T>));
    });
}

TYPED_TEST(GridInverseOf, ATriangleTimesBOrItsFirstZero) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const Triangle triangle = any_triangle();
        const Op op = any_op();
        const Op of_view = any_op();
        const auto diagonal = Diagonal(between(0, 1));
        auto a =
            triangle_of(triangle, Dense<T>::tame(any_order(), between(0, 1000)), T(not_a_number));
        for (Index zeros = a.rows() > 0 ? between(-1, 2) : 0; zeros > 0; --zeros) {
            const Index place = between(0, a.rows() - 1);
            a(place, place) = 0;
        }
        auto expected = any_dense<T>({a.rows(), between(0, 30)});
        Placed stored(a.under(of_view), distributed);
        Placed b(expected, distributed);
        const Index info =
            trtrs(runtime(), triangle, op, diagonal, stored.under(of_view), b.matrix()).info;
        RC_ASSERT(info == oracle::Reference<T>::trtrs("LU"[int(triangle)], letter(op),
                                                      "NU"[int(diagonal)], a.block(),
                                                      expected.block()));
        must(close(b.result(), expected, info == 0 ? 30 * epsilon<T> : 0));
    });
}

TYPED_TEST(GridInverseOf, RcondAndLogDetAreNearTheTrueOnes) {
    using T = TypeParam;
    using Reference = oracle::Reference<T>;
    for_all([] {
        const bool distributed = draw_setting();
        const Index n = between(1, 20);
        const bool definite = either();
        const auto root = with_condition<T>({n, n}, double(between(1, 12)));
        const auto scale = Real<T>(std::pow(1e25, between(-1, 1)));
        const auto a =
            product(definite ? root.under(Op::adjoint) : any_shuffled<T>(n), root, scale);
        Placed placed(a, distributed);
        const auto ask = [](const auto& kept) { return std::pair{kept.rcond(), kept.log_det()}; };
        const auto [rcond, determinant] =
            definite ? ask(CholeskyFactorization(runtime(), any_triangle(), placed.matrix()))
                     : ask(Factorization(runtime(), placed.matrix()));
        const double exact =
            1 / Reference::norm('1', a.block()) / Reference::norm('1', lapacks_inverse(a).block());
        RC_ASSERT(rcond > 0.99 * exact && rcond < 5 * exact);

        auto factors = a;
        const std::vector<Index> pivots = Reference::getrf(factors.block()).pivots;
        Wide<T> ratio = determinant.sign;
        for (Index i = 0; i < n; ++i)
            ratio *= std::exp(determinant.logarithm / double(n)) /
                     Wide<T>(pivots[i] == i ? factors(i, i) : -factors(i, i));
        RC_ASSERT(std::abs(ratio - 1.0) < 5000 * epsilon<T>);
    });
}

TEST(GridInverse, AZeroOnTheDiagonalChangesNothing) {
    with_small_tiles([](auto place) {
        const Dense<double> given{{1, 2, 3}, {4, 0, 5}, {6, 7, 0}};
        auto a = place(given);
        EXPECT_EQ(trtri(runtime(), Triangle::upper, Diagonal::non_unit, a.matrix()).info, 2);
        EXPECT_EQ(potri(runtime(), Triangle::lower, a.matrix()).info, 2);
        EXPECT_EQ(getri(runtime(), a.matrix(), std::array<Index, 3>{1, 2, 3}).info, 2);
        EXPECT_THAT(
            [&] {
                getri(runtime(), a.matrix(), std::array<Index, 3>{1, 4, 3});
            },
            throws_saying("pivots[1] is 4"));
        EXPECT_TRUE(close(a.result(), given));
    });
}

/// Of the LU and of the Cholesky factor.
template <class T>
std::array<double, 2> both_rconds(const Dense<T>& a, Index block) {
    auto general = Placed<T>::in_blocks(a, block);
    auto definite = Placed<T>::in_blocks(triangle_of(Triangle::upper, a, T(not_a_number)), block);
    return {Factorization(runtime(), general.matrix()).rcond(),
            CholeskyFactorization(runtime(), Triangle::upper, definite.matrix()).rcond()};
}

template <class T>
void expect_rcond_at_both_ends() {
    using Limits = std::numeric_limits<T>;
    constexpr Index n = 16;
    // I + ones has the norm n + 1, and its inverse (2 n - 1) / (n + 1).
    for (const T scale : {T(1), Limits::max() / 4, Limits::min(), Limits::min() / 512}) {
        Dense<T> a({n, n}, scale);
        for (Index i = 0; i < n; ++i) a(i, i) *= 2;
        EXPECT_THAT(both_rconds(a, 5), testing::Each(testing::DoubleNear(1.0 / (2 * n - 1), 1e-3)))
            << scale;
    }
}

TEST(GridInverse, RcondHoldsAtBothEndsOfTheRange) {
    expect_rcond_at_both_ends<float>();
    expect_rcond_at_both_ends<double>();
}

TEST(GridInverse, LogDetHoldsAtBothEndsOfTheRange) {
    using T = std::complex<double>;
    for (const double part : {0x1p-1074, 0x1.8p1023}) {
        auto a = Placed<T>::in_blocks(Dense<T>({1, 1}, T(part, part)), 1);
        const LogDet<T> found = Factorization(runtime(), a.matrix()).log_det();
        EXPECT_NEAR(std::abs(found.sign - std::polar(1.0, std::atan(1.0))), 0, 1e-15);
        EXPECT_NEAR(found.logarithm, std::log(part) + std::log(2.0) / 2, 1e-12);
    }
}

// A stiff spring between two points. An estimate of the norm from products misses it.
TEST(GridInverse, RcondIsFromTheTrueNorm) {
    constexpr Index n = 60;
    for (const Index point : {2, 9, 30}) {
        Dense<double> a({n, n}, 0.0);
        a.for_each([&](Index i, Index j) { a(i, j) = i == j ? 2 : std::abs(i - j) == 1 ? -1 : 0; });
        for (const Index i : {point, point + 2}) {
            for (const Index j : {point, point + 2}) a(i, j) += i == j ? 1e9 : -1e9;
        }
        using Reference = oracle::Reference<double>;
        const double exact =
            1 / Reference::norm('1', a.block()) / Reference::norm('1', lapacks_inverse(a).block());
        EXPECT_THAT(both_rconds(a, 16), testing::Each(testing::DoubleNear(exact, exact / 100)));
    }
}

TEST(GridInverse, ThinBlocksCostFewMoreTasksThanSquareOnes) {
    stop_engine();
    EngineOptions options = engine_options();
    options.record = true;
    options.largest_message = EngineOptions{}.largest_message;
    const Runtime on(detail::Session::start(options, world()));
    Engine& own = on.session()->engine;
    constexpr Index n = 512;
    const auto tasks = [&](Index row_block, int routine) {
        const BlockCyclic spread{row_block, 32, world().size(), 1};
        const auto a = distributed<double>(on, n, n, spread);
        const auto c = distributed<double>(on, n, n, spread);
        fill<double>(on, a, [](Index i, Index j) { return i == j ? 1 : 1e-3; });
        const auto traced = own.trace_this();
        if (routine == 0) trtri(on, Triangle::lower, Diagonal::non_unit, a);
        if (routine == 1) potri(on, Triangle::lower, a);
        if (routine == 2) syrk(on, Triangle::lower, 1, a, 0, c);
        return world().max(double(own.timeline().runs.size()));
    };
    for (const int routine : {0, 1, 2})
        EXPECT_LT(tasks(1, routine), 16 * tasks(32, routine)) << routine;
}

TEST(GridInverse, AFactorizationThatFailedSaysSo) {
    auto ones = Placed<double>::in_blocks(Dense<double>({3, 3}, 1.0), 2);
    {
        const Factorization lu(runtime(), ones.matrix());
        EXPECT_EQ(lu.rcond(), 0);
        EXPECT_EQ(lu.log_det().sign, 0);
        EXPECT_EQ(lu.log_det().logarithm, -HUGE_VAL);
    }
    const CholeskyFactorization cholesky(runtime(), Triangle::lower, ones.matrix());
    EXPECT_THAT([&] { (void)cholesky.rcond(); }, throws_saying("its minor of order 2"));
}

TEST(GridInverse, AKeptCholeskyFactorSolvesWithTheTranspose) {
    using T = std::complex<double>;
    for_all([] {
        const bool distributed = draw_setting();
        const auto a = any_definite<T>(between(1, 12));
        const auto x = any_dense<T>({a.rows(), 2});
        const Op op = any_op();
        Placed factor(a, distributed);
        Placed b(product(a.under(op), x), distributed);
        CholeskyFactorization(runtime(), any_triangle(), factor.matrix()).solve(b.matrix(), op);
        must(close(b.result(), x, 1e-14));
    });
}

}  // namespace
}  // namespace inlay::test
