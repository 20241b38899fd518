#include "tests/support/algebra.hpp"

namespace inlay::test {
namespace {

/// The worst entry of |A X - B| over eps times |A| |X| + |B|.
template <class T>
double row_wise_error(const Dense<T>& a, const Dense<T>& x, const Dense<T>& b) {
    Dense<double> errors = product(a, x, 1, -1, b).moduli();
    const Dense<double> sizes = product(a.moduli(), x.moduli(), 1, 1, b.moduli());
    errors.for_each([&](Index i, Index j) { errors(i, j) /= errors(i, j) == 0 ? 1 : sizes(i, j); });
    return oracle::Reference<double>::norm('M', errors.block()) / epsilon<double>;
}

template <class T>
class GridMixedOf : public testing::Test {};
using Doubles = testing::Types<double, std::complex<double>>;
TYPED_TEST_SUITE(GridMixedOf, Doubles, );

TYPED_TEST(GridMixedOf, EveryPrecisionReachesFp64sBackwardError) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const Index n = between(0, 60);
        auto a = any_dense<T>({n, n});
        auto b = any_dense<T>({n, between(0, 5) == 0 ? 19 : between(0, 3)});
        if (either()) {  // far outside FP32's range, and FP16's
            const auto row_scale = [](Index row) { return std::pow(10.0, row % 7 * 40 - 120); };
            a.for_each([&](Index i, Index j) { a(i, j) *= row_scale(i) * std::pow(1e3, j % 4); });
            b.for_each([&](Index i, Index j) { b(i, j) *= j == 1 ? 0 : row_scale(i); });
        }
        Placed system(a, distributed);
        Placed x(b, distributed);
        const MixedStatus status =
            gesv_mixed(runtime(), system.matrix(), x.matrix(), Precision(between(0, 2)));
        RC_ASSERT(!status.singular() && !status.fell_back);
        RC_ASSERT((status.iterations > 0) == (b.shape().entries() > 0));
        RC_ASSERT(row_wise_error(a, x.result(), b) < 8);
        must(close(system.result(), a));
    });
}

TYPED_TEST(GridMixedOf, CholeskysFactorDoesTooFromOneTriangle) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const Index n = between(0, 40);
        auto a = any_definite<T>(n);
        const double overall = std::pow(1e100, between(-1, 1));
        const auto scale = [&](Index i) { return overall * std::pow(1e3, i % 4); };
        a.for_each([&](Index i, Index j) { a(i, j) *= scale(i) * scale(j); });
        const auto b = product(a, any_dense<T>({n, between(0, 3)}));
        const Triangle triangle = any_triangle();
        Placed system(triangle_of(triangle, a, T(not_a_number)), distributed);
        Placed x(b, distributed);
        const bool adjoint = either();  // which is the same matrix
        const MixedStatus status = posv_mixed(runtime(), adjoint ? opposite(triangle) : triangle,
                                              system.under(adjoint ? Op::adjoint : Op::none),
                                              x.matrix(), Precision(between(0, 2)));
        RC_ASSERT(status.info == 0 && !status.fell_back && status.iterations < 12);
        RC_ASSERT(row_wise_error(a, x.result(), b) < 8);
    });
}

// In the banded matrix, no scaling of rows and columns shows the unknowns' units.
TEST(GridMixed, UnknownsInUnlikeUnitsAreAllRefined) {
    constexpr Index n = 60;
    Dense<double> banded({n, n}, 0.0);
    banded.for_each([&](Index i, Index j) {
        banded(i, j) = i == j ? 3.1 : std::abs(i - j) == 1 ? -0.7 : 0;
    });
    const auto unit = [](Index j) { return std::ldexp(1.0, int(j) - 30); };
    const auto wanted = Dense<double>::random({n, 2}, 1);
    for (const auto& [matrix, definite] :
         {std::pair{with_condition<double>({n, n}, 1), false}, {banded, false}, {banded, true}}) {
        Dense<double> a = matrix;
        Dense<double> b = product(a, wanted);
        const bool rows_too = definite;
        a.for_each([&](Index i, Index j) { a(i, j) *= unit(j) * (rows_too ? unit(i) : 1); });
        b.for_each([&](Index i, Index j) { b(i, j) *= rows_too ? unit(i) : 1; });
        for (const Precision updates : {Precision::fp32, Precision::fp16}) {
            auto system = Placed<double>::in_blocks(a, 16);
            auto x = Placed<double>::in_blocks(b, 16);
            const MixedStatus status =
                definite
                    ? posv_mixed(runtime(), Triangle::lower, system.matrix(), x.matrix(), updates)
                    : gesv_mixed(runtime(), system.matrix(), x.matrix(), updates);
            EXPECT_FALSE(status.fell_back);
            auto found = x.result();
            found.for_each([&](Index i, Index j) { found(i, j) *= unit(i); });
            EXPECT_TRUE(close(found, wanted, 20 * epsilon<double>));
        }
    }
}

// One term outweighs each row's others, so the residual's own rounding is at its largest.
TEST(GridMixed, ColumnsOfTheIdentityAreReachedWithNoFallback) {
    const auto a = Dense<double>::random({300, 300}, 1);
    const auto b = top_left(a, {300, 4});
    auto system = Placed<double>::in_blocks(a, 300);
    auto x = Placed<double>::in_blocks(b, 300);
    EXPECT_FALSE(gesv_mixed(runtime(), system.matrix(), x.matrix()).fell_back);
    EXPECT_TRUE(close(x.result(), top_left(identity<double>(300), b.shape()), 1e-13));
}

TEST(GridMixed, ManyRightHandSidesAreSolvedInPlace) {
    const auto a = Dense<double>::tame(20, 1);
    const auto wanted = Dense<double>::random({20, 65}, 2);
    auto system = Placed<double>::in_blocks(a, 16);
    auto x = Placed<double>::in_blocks(product(a, wanted), 16);
    const MixedStatus status = gesv_mixed(runtime(), system.matrix(), x.matrix());
    EXPECT_TRUE(status.fell_back && status.iterations == 0);
    EXPECT_TRUE(close(x.result(), wanted, 10 * epsilon<double>));
    EXPECT_TRUE(close(system.result(), a));
}

TEST(GridMixed, CholeskyFallsBackAndThenGivesItsInfo) {
    with_small_tiles([](auto place) {
        auto b = place({{2}, {2 + 0x1p-40}});
        EXPECT_EQ(
            posv_mixed(runtime(), Triangle::upper, place({{1, 2}, {0, 1}}).matrix(), b.matrix())
                .info,
            2);
        const MixedStatus status = posv_mixed(
            runtime(), Triangle::upper, place({{1, 1}, {7, 1 + 0x1p-40}}).matrix(), b.matrix());
        EXPECT_TRUE(status.fell_back && status.info == 0);
        EXPECT_TRUE(close(b.result(), {{1}, {1}}));
    });
}

TEST(GridMixed, CoarserUpdatesTakeMoreIterations) {
    const auto a = Dense<double>::random({300, 300}, 1);
    const auto iterations = [&](Precision updates) {
        auto system = Placed<double>::in_blocks(a, 32);
        auto x = Placed<double>::in_blocks(Dense<double>({300, 1}, 1.0), 32);
        return gesv_mixed(runtime(), system.matrix(), x.matrix(), updates).iterations;
    };
    const int with_fp32 = iterations(Precision::fp32);
    EXPECT_LE(with_fp32, 4);
    EXPECT_THAT(iterations(Precision::fp16),
                testing::AllOf(testing::Gt(with_fp32), testing::Lt(20)));
}

TEST(GridMixed, WhatFp32CannotFactorFallsBack) {
    with_small_tiles([](auto place) {
        auto a = place({{1, 1}, {1, 1 + 0x1p-40}});
        auto b = place({{2}, {2 + 0x1p-40}});
        const MixedStatus status = gesv_mixed(runtime(), a.matrix(), b.matrix());
        EXPECT_TRUE(status.fell_back && !status.singular());
        EXPECT_TRUE(close(b.result(), {{1}, {1}}));
    });
}

// Each step doubles the last column.
TEST(GridMixed, AnOverflowInFp16FallsBack) {
    constexpr Index n = 30;
    Dense<double> a({n, n}, 0.0);
    a.for_each([&](Index i, Index j) { a(i, j) = i == j || j == n - 1 ? 1 : i > j ? -1 : 0; });
    const Dense<double> b({n, 1}, 1.0);
    auto system = Placed<double>::in_blocks(a, 2);
    auto x = Placed<double>::in_blocks(b, 2);
    EXPECT_TRUE(gesv_mixed(runtime(), system.matrix(), x.matrix(), Precision::fp16).fell_back);
    EXPECT_LT(row_wise_error(a, x.result(), b), 8);
}

TEST(GridMixed, ASingularSystemLeavesBAloneAndNanReturns) {
    with_small_tiles([](auto place) {
        auto ones = place(Dense<double>({3, 3}, 1.0));
        auto b = place({{1}, {2}, {3}});
        EXPECT_EQ(gesv_mixed(runtime(), ones.matrix(), b.matrix()).info, 2);
        EXPECT_TRUE(close(b.result(), {{1}, {2}, {3}}));
        auto poisoned = place({{1, 0, 0}, {0, not_a_number, 0}, {0, 0, 1}});
        EXPECT_TRUE(gesv_mixed(runtime(), poisoned.matrix(), b.matrix()).fell_back);
        EXPECT_THAT([&] { gesv_mixed(runtime(), b.matrix(), ones.matrix()); },
                    throws_saying("gesv_mixed: A is 3 x 1, and must be square"));
    });
}

}  // namespace
}  // namespace inlay::test
