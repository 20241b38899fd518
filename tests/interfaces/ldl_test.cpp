// Symmetric and Hermitian matrices that need not be definite.

#include "tests/support/algebra.hpp"

namespace inlay::test {
namespace {

template <class T>
class GridLdlOf : public testing::Test {};
TYPED_TEST_SUITE(GridLdlOf, Scalars, );

/// A matrix, and the routines that go with its kind.
template <class T>
struct Indefinite {
    using Reference = oracle::Reference<T>;

    Triangle triangle;
    bool hermitian;
    Dense<T> whole;

    /// Its lower triangle makes the matrix.
    static Indefinite any_from(const Dense<T>& a) {
        const bool hermitian = either();
        return {any_triangle(), hermitian, mirrored(Triangle::lower, hermitian, a)};
    }

    [[nodiscard]] Index order() const { return whole.rows(); }
    [[nodiscard]] char letter() const { return "LU"[int(triangle)]; }
    /// With NaNs in the other triangle, and in the parts of the diagonal that must not be read.
    [[nodiscard]] Dense<T> stored() const {
        auto a = triangle_of(triangle, whole, T(not_a_number));
        if constexpr (is_complex<T>) {
            for (Index i = 0; hermitian && i < order(); ++i) a(i, i).imag(Real<T>(not_a_number));
        }
        return a;
    }

    Index factor(Placed<T>& a, std::vector<Index>& pivots) const {
        pivots.resize(order());
        return (hermitian ? hetrf<T> : sytrf<T>)(runtime(), triangle, a.matrix(), pivots).info;
    }
    void solve(const ConstMatrix<T>& factors, const std::vector<Index>& pivots,
               Placed<T>& b) const {
        (hermitian ? hetrs<T> : sytrs<T>)(runtime(), triangle, factors, pivots, b.matrix());
    }
    Index factor_and_solve(Placed<T>& a, Placed<T>& b) const {
        return (hermitian ? hesv<T> : sysv<T>)(runtime(), triangle, a.matrix(), b.matrix(), {})
            .info;
    }

    struct Lapacks : oracle::Factors {
        Dense<T> factors;
    };
    [[nodiscard]] Lapacks lapacks() const {
        auto a = triangle_of(triangle, whole);
        return {Reference::sytrf(hermitian, letter(), a.block()), a};
    }
    [[nodiscard]] Dense<T> solved_by_lapack(const Dense<T>& factors,
                                            const std::vector<Index>& pivots, Dense<T> b) const {
        Reference::sytrs(hermitian, letter(), factors.block(), pivots, b.block());
        return b;
    }

    /// In units of epsilon.
    [[nodiscard]] double backward_error(const Dense<T>& x, const Dense<T>& b) const {
        using W = Wide<T>;
        const auto size = [](const auto& a) {
            return oracle::Reference<W>::norm('1', a.template as<W>().block());
        };
        const auto residual =
            product(whole.template as<W>(), x.template as<W>(), 1, -1, b.template as<W>());
        return x.shape().entries() == 0 ? 0 : size(residual) / size(whole) / size(x) / epsilon<T>;
    }
};

/// Random, or with a zero diagonal, or a KKT matrix with its zero block at either end.
template <class T>
Indefinite<T> any_indefinite(Index order) {
    auto a = any_dense<T>({order, order});
    const Index kind = order < 2 ? 0 : between(0, 3);
    const Index constraints = between(0, order / 2);
    a.for_each([&](Index i, Index j) {
        if ((kind == 1 && i == j) || (kind == 2 && j >= order - constraints) ||
            (kind == 3 && i < constraints))
            a(i, j) = 0;
    });
    return Indefinite<T>::any_from(a);
}

/// Panels of 1 and 2 columns come often, as a block of D then crosses most of their edges.
bool draw_ldl_setting() {
    const bool distributed = draw_setting();
    if (between(0, 2) == 0) use_tiles(between(1, 2));
    return distributed;
}

TYPED_TEST(GridLdlOf, TheFactorsAreLapacksAndEitherSolvesWithTheOthers) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_ldl_setting();
        const auto system = any_indefinite<T>(any_order());
        const auto lapacks = system.lapacks();
        Placed a(system.stored(), distributed);
        std::vector<Index> pivots;
        RC_ASSERT(system.factor(a, pivots) == 0);
        const auto factors = triangle_among_nans(system.triangle, a.result());
        // In a large matrix of floats, rounding may well decide a pivot.
        if (epsilon<T> < 1e-10 || system.order() <= 30) {
            RC_ASSERT(pivots == lapacks.pivots);
            const double size = oracle::Reference<T>::norm('M', factors.block());
            must(close(factors, lapacks.factors, std::sqrt(epsilon<T>) * size));
        }

        const auto b = any_dense<T>({system.order(), either() ? 1 : between(0, 30)});
        const double bound =
            10 * std::max(0.2, system.backward_error(
                                   system.solved_by_lapack(lapacks.factors, lapacks.pivots, b), b));
        RC_ASSERT(system.backward_error(system.solved_by_lapack(factors, pivots, b), b) < bound);
        const Op of_view = any_op();
        Placed theirs(triangle_of(system.triangle, lapacks.factors, T(not_a_number)).under(of_view),
                      distributed);
        Placed x(b, distributed);
        system.solve(theirs.under(of_view), lapacks.pivots, x);
        RC_ASSERT(system.backward_error(x.result(), b) < bound);
    });
}

TYPED_TEST(GridLdlOf, ASystemIsSolvedAtBothEndsOfTheRange) {
    using T = TypeParam;
    using Limits = std::numeric_limits<Real<T>>;
    for_all([] {
        const bool distributed = draw_ldl_setting();
        const auto system = any_indefinite<T>(between(1, 30));
        const auto b = product(system.whole, any_dense<T>({system.order(), between(1, 3)}));
        const Real<T> scale =
            std::array{Real<T>(1), Limits::min() * 4, Limits::max() / 1024}.at(between(0, 2));
        const auto scaled = [&](const Dense<T>& plain) {
            return product(plain, identity<T>(plain.cols()), scale);
        };
        Placed a(Indefinite<T>{system.triangle, system.hermitian, scaled(system.whole)}.stored(),
                 distributed);
        Placed x(scaled(b), distributed);
        RC_ASSERT(system.factor_and_solve(a, x) == 0);
        RC_ASSERT(system.backward_error(x.result(), b) < 20);
    });
}

/// Entries of a few values make ties, which the first row wins even in an upper triangle.
TYPED_TEST(GridLdlOf, TiesAndZerosAreTreatedAsInLapack) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_ldl_setting();
        const Index n = between(1, 20);
        // Each row has at most one entry that is not zero, so nothing is rounded.
        Dense<T> entries(Shape{n, n});
        std::vector<Index> rows(n);
        std::iota(rows.begin(), rows.end(), 0);
        std::ranges::shuffle(rows, std::minstd_rand(between(1, 1000)));
        for (Index i = 0; i < n; ++i) {
            const Index row = rows[i];
            const Index other = i + 1 < n && either() ? rows[++i] : row;
            entries(std::max(row, other), std::min(row, other)) = Real<T>(between(-2, 2));
        }
        // Or all rows are alike, but for the diagonal.
        if (n <= 4) entries.for_each([&](Index i, Index j) { entries(i, j) = i == j ? 0 : 1; });
        const auto system = Indefinite<T>::any_from(entries);
        const auto lapacks = system.lapacks();
        Placed a(system.stored(), distributed);
        std::vector<Index> pivots;
        RC_ASSERT(system.factor(a, pivots) == lapacks.info);
        RC_ASSERT(pivots == lapacks.pivots);
        must(close(triangle_among_nans(system.triangle, a.result()), lapacks.factors, epsilon<T>));

        const auto b = any_dense<T>({n, 2});
        Placed again(system.stored(), distributed);
        Placed x(b, distributed);
        RC_ASSERT(system.factor_and_solve(again, x) == lapacks.info);
        if (lapacks.info != 0) must(close(x.result(), b));
    });
}

TYPED_TEST(GridLdlOf, NanOrInfinityLeavesPivotsThatASolveTakes) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_ldl_setting();
        const Index n = between(1, 30);
        auto entries = any_dense<T>({n, n});
        const Index row = between(0, n - 1);
        const auto odd = Real<T>(either() ? not_a_number : HUGE_VAL);
        entries(row, between(0, row)) = odd;
        const auto system =
            Indefinite<T>::any_from(between(0, 3) == 0 ? Dense<T>({n, n}, odd) : entries);
        Placed a(system.stored(), distributed);
        std::vector<Index> pivots;
        const Index info = system.factor(a, pivots);
        RC_ASSERT(info >= 0 && info <= n);
        const auto factors = triangle_among_nans(system.triangle, a.result());
        RC_ASSERT(!std::isfinite(oracle::Reference<T>::norm('F', factors.block())));
        // As in LAPACK, a NaN in a block of order 2 is not reported.
        for (Index i = 0; i < n; ++i)
            RC_ASSERT(info > 0 || pivots[i] < 0 || !std::isnan(std::real(factors(i, i))));
        Placed b(Dense<T>({n, 1}, T(1)), distributed);
        system.solve(a.matrix(), pivots, b);
    });
}

TYPED_TEST(GridLdlOf, TheConditionIsNearLapacks) {
    using T = TypeParam;
    using Reference = oracle::Reference<T>;
    for_all([] {
        const bool distributed = draw_ldl_setting();
        const auto system = any_indefinite<T>(between(0, 30));
        auto lapacks = system.lapacks();
        if (!lapacks.pivots.empty() && lapacks.pivots[0] > 0 && between(0, 3) == 0)
            lapacks.factors(0, 0) = 0;
        const double size = Reference::norm('1', system.whole.block());
        const double theirs = Reference::sycon(system.hermitian, system.letter(),
                                               lapacks.factors.block(), lapacks.pivots, size);
        Placed factors(triangle_of(system.triangle, lapacks.factors, T(not_a_number)), distributed);
        const double found =
            (system.hermitian ? hecon<T> : sycon<T>)(runtime(), system.triangle, factors.matrix(),
                                                     lapacks.pivots, size)
                .rcond;
        RC_ASSERT(found >= theirs / 3 && found <= theirs * 3);
    });
}

TYPED_TEST(GridLdlOf, AKeptFactorizationSolvesAndKnowsItsMatrix) {
    using T = TypeParam;
    using W = Wide<T>;
    for_all([] {
        const bool distributed = draw_ldl_setting();
        const auto system = any_indefinite<T>(between(1, 20));
        Placed a(system.stored(), distributed);
        const LdlFactorization kept(runtime(), system.triangle, a.matrix(),
                                    system.hermitian ? Symmetry::hermitian : Symmetry::symmetric);
        const Op op = any_op();
        const auto b = any_dense<T>({system.order(), 2});
        Placed x(b, distributed);
        kept.solve(x.matrix(), op);
        const Indefinite<T> seen{system.triangle, system.hermitian, system.whole.under(op)};
        RC_ASSERT(seen.backward_error(x.result(), b) < 10);

        Placed general(system.whole.template as<W>(), distributed);
        const Factorization lu(runtime(), general.matrix());
        auto inverse = system.whole.template as<W>();
        const double size = oracle::Reference<W>::norm('1', inverse.block());
        oracle::Reference<W>::getri(inverse.block(), oracle::Reference<W>::getrf(inverse.block()));
        const double rcond = 1 / (size * oracle::Reference<W>::norm('1', inverse.block()));
        const double tolerance = 100 * epsilon<T> / rcond;
        // An estimate is never too small, and now and then over three times too large.
        RC_ASSERT(kept.rcond() > rcond * (1 - tolerance) && kept.rcond() < rcond * 10);
        RC_ASSERT(std::abs(W(kept.log_det().sign) - lu.log_det().sign) < tolerance);
        RC_ASSERT(std::abs(kept.log_det().logarithm - lu.log_det().logarithm) < tolerance);

        if (is_complex<T> && !system.hermitian) {
            EXPECT_THAT([&] { (void)kept.inertia(); }, throws_saying("complex symmetric"));
            return;
        }
        auto vectors = system.whole.template as<W>();
        const auto values = oracle::Reference<W>::heev(vectors.block());
        const Index negative = std::ranges::lower_bound(values, 0) - values.begin();
        RC_ASSERT(kept.inertia() == (Inertia{system.order() - negative, negative, 0}));
    });
}

TEST(GridLdl, AKeptFactorizationOfASpecialMatrixSaysSo) {
    with_small_tiles([](auto place) {
        auto singular = place({{0, 0, 2}, {0, 0, 0}, {2, 0, 0}});
        auto b = place(Dense<double>({3, 1}, 1));
        const LdlFactorization kept(runtime(), Triangle::lower, singular.matrix());
        EXPECT_EQ(kept.status().info, 3);
        EXPECT_EQ(kept.inertia(), (Inertia{1, 1, 1}));
        EXPECT_EQ(kept.rcond(), 0);
        EXPECT_EQ(kept.log_det().sign, 0);
        EXPECT_THAT([&] { kept.solve(b.matrix()); }, throws_saying("pivot 3 is zero"));

        auto huge = place({{0x1p1022, 0x1.8p1023}, {0x1.8p1023, -0x1p1022}});
        const LdlFactorization at_the_top(runtime(), Triangle::upper, huge.matrix());
        EXPECT_NEAR(at_the_top.rcond(), 0.625, 1e-12);
        EXPECT_EQ(at_the_top.log_det().sign, -1);
        EXPECT_NEAR(at_the_top.log_det().logarithm, std::log(10.0) + 2044 * std::log(2.0), 1e-10);

        auto odd = place({{1, not_a_number}, {not_a_number, 1}});
        const LdlFactorization of_nan(runtime(), Triangle::upper, odd.matrix());
        EXPECT_THAT(of_nan.rcond(), testing::IsNan());
        EXPECT_THAT([&] { (void)of_nan.inertia(); }, throws_saying("NaN"));

        auto empty = place(Dense<double>());
        EXPECT_EQ(LdlFactorization(runtime(), Triangle::lower, empty.matrix()).inertia(),
                  Inertia{});
        EXPECT_THAT(
            [&] { LdlFactorization(runtime(), Triangle::lower, odd.matrix(), Symmetry(2)); },
            throws_saying("not a value of Symmetry"));
    });
}

TEST(GridLdl, PivotsThatNoFactorizationGivesAreRefused) {
    auto a = Placed<double>::in_blocks(identity<double>(3), 2);
    const Dense<double> given({3, 1}, 1);
    auto b = Placed<double>::in_blocks(given, 2);
    const auto refused = [&](Triangle triangle, std::vector<Index> pivots, const char* text) {
        EXPECT_THAT([&] { sytrs(runtime(), triangle, a.matrix(), pivots, b.matrix()); },
                    throws_saying(text));
        EXPECT_THAT([&] { sycon(runtime(), triangle, a.matrix(), pivots, 1); },
                    throws_saying(text));
    };
    refused(Triangle::lower, {1, 2}, "must be 3 pivots");
    refused(Triangle::lower, {1, 0, 3}, "pivots[1] is 0, outside rows 2 to 3");
    refused(Triangle::lower, {4, 2, 3}, "pivots[0] is 4");
    refused(Triangle::lower, {-1, -1, 3}, "pivots[0] is -1, outside rows 2 to 3");
    refused(Triangle::lower, {1, 2, -3}, "block of order 2");
    refused(Triangle::upper, {1, -1, -2}, "block of order 2");
    refused(Triangle::upper, {2, 2, 3}, "pivots[0] is 2, outside rows 1 to 1");
    constexpr Index least = std::numeric_limits<Index>::min();
    refused(Triangle::upper, {1, least, least}, "outside rows");
    EXPECT_TRUE(close(b.result(), given));
}

/// It is large enough for crews, and for a GPU's blocks to be many.
TEST(GridLdl, ALargeKktSystemIsSolvedAsWellAsByLapack) {
    const Index n = world().size() > 1 || INLAY_SANITIZED != 0 ? 300 : 1100;
    auto entries = Dense<double>::random({n, n}, 1);
    entries.for_each([&](Index i, Index j) { entries(i, j) *= j < n - n / 3 ? 1 : 0; });
    const auto b = Dense<double>::random({n, 1}, 2);
    const Indefinite<double> system{Triangle::upper, false,
                                    mirrored(Triangle::lower, false, entries)};
    const auto lapacks = system.lapacks();
    auto a = Placed<double>::in_blocks(system.stored(), 128);
    auto x = Placed<double>::in_blocks(b, 128);
    std::vector<Index> pivots(n);
    auto factored = async::sytrf(runtime(), system.triangle, a.matrix(), pivots);
    async::sytrs(runtime(), system.triangle, a.matrix(), pivots, x.matrix()).get();
    EXPECT_EQ(factored.get().info, 0);
    EXPECT_EQ(pivots, lapacks.pivots);
    EXPECT_LT(system.backward_error(x.result(), b),
              10 * system.backward_error(system.solved_by_lapack(lapacks.factors, pivots, b), b));
}

}  // namespace
}  // namespace inlay::test
