// The estimates of a condition number, from the norm that the caller gives.

#include "tests/support/algebra.hpp"

namespace inlay::test {
namespace {

template <class T>
class GridConditionOf : public testing::Test {};
TYPED_TEST_SUITE(GridConditionOf, Scalars, );

/// The same steps may end at another column, where two slopes are nearly equal.
bool is_near_lapacks(double found, double lapacks) {
    return found > lapacks / 2 && found < lapacks * 2;
}

template <class T>
Dense<T> any_scaled(const Dense<T>& a) {
    const Real<T> far = std::numeric_limits<Real<T>>::max() / Real<T>(1e8);
    return product(a, identity<T>(a.cols()), std::pow(far, Real<T>(between(-1, 1))));
}

TYPED_TEST(GridConditionOf, FactorsIsLapacks) {
    using T = TypeParam;
    using Reference = oracle::Reference<T>;
    for_all([] {
        const bool distributed = draw_setting();
        const Index n = between(1, 24);
        const auto root = with_condition<T>({n, n}, double(between(1, 30)));
        const Norm kind = either() ? Norm::one : Norm::infinity;
        const char of_kind = kind == Norm::one ? '1' : 'I';
        auto a = any_scaled(root);
        double size = Reference::norm(of_kind, a.block());
        Reference::getrf(a.block());
        RC_ASSERT(
            is_near_lapacks(gecon(runtime(), kind, Placed(a, distributed).matrix(), size).rcond,
                            Reference::gecon(of_kind, a.block(), size)));

        const Triangle triangle = any_triangle();
        a = any_scaled(product(root.under(Op::adjoint), root));
        size = Reference::norm('1', a.block());
        Reference::potrf("LU"[int(triangle)], a.block());
        Placed factor(triangle_of(triangle, a, T(not_a_number)), distributed);
        RC_ASSERT(is_near_lapacks(pocon(runtime(), triangle, factor.matrix(), size).rcond,
                                  Reference::pocon("LU"[int(triangle)], a.block(), size)));
    });
}

TYPED_TEST(GridConditionOf, ATriangleIsLapacks) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const Triangle triangle = any_triangle();
        const auto diagonal = Diagonal(between(0, 1));
        const Norm kind = either() ? Norm::one : Norm::infinity;
        auto a = Dense<T>::tame(between(0, 30), between(0, 1000));
        a.for_each([&](Index i, Index j) { a(i, j) *= i == j ? 1 : i == 0 ? 300 : 8; });
        a = triangle_of(triangle, diagonal == Diagonal::unit ? a : any_scaled(a), T(not_a_number));
        for (Index i = 0; diagonal == Diagonal::unit && i < a.rows(); ++i) a(i, i) = not_a_number;
        const Op of_view = any_op();
        Placed placed(a.under(of_view), distributed);
        RC_ASSERT(is_near_lapacks(
            trcon(runtime(), kind, triangle, diagonal, placed.under(of_view)).rcond,
            oracle::Reference<T>::trcon(kind == Norm::one ? '1' : 'I', "LU"[int(triangle)],
                                        "NU"[int(diagonal)], a.block())));
    });
}

TEST(GridCondition, SpecialValuesGiveWhatLapackGives) {
    with_small_tiles([](auto place) {
        const auto estimates = [&](const Dense<double>& factors, double size) {
            auto a = place(factors);
            return std::array{
                gecon(runtime(), Norm::one, a.matrix(), size).rcond,
                pocon(runtime(), Triangle::upper, a.matrix(), size).rcond,
                trcon(runtime(), Norm::one, Triangle::upper, Diagonal::non_unit, a.matrix()).rcond};
        };
        using testing::Each, testing::ElementsAre, testing::IsNan;
        EXPECT_THAT(estimates(Dense<double>(), 0), Each(1));
        EXPECT_THAT(estimates(identity<double>(3), 0), ElementsAre(0, 0, 1));
        EXPECT_THAT(estimates(identity<double>(3), HUGE_VAL), ElementsAre(0, 0, 1));
        EXPECT_THAT(estimates(identity<double>(3), not_a_number), ElementsAre(IsNan(), IsNan(), 1));
        EXPECT_THAT(estimates({{1, 2, 3}, {0, 0, 4}, {0, 0, 5}}, 1), Each(0));
        EXPECT_THAT(estimates({{1, 2, not_a_number}, {0, 1, 4}, {0, 0, 5}}, 1),
                    ElementsAre(IsNan(), IsNan(), 0));
        EXPECT_THAT(estimates({{1e-200, 1, 1}, {0, 1e-200, 1}, {0, 0, 1e-200}}, 1), Each(0));
    });
}

TEST(GridCondition, ATrianglesNormMayOverflow) {
    auto a = Placed<double>::in_blocks({{0x1p1023, 0x1p1023}, {0, 0x1p1023}}, 1);
    EXPECT_NEAR(trcon(runtime(), Norm::one, Triangle::upper, Diagonal::non_unit, a.matrix()).rcond,
                0.25, 0.1);
}

TEST(GridCondition, BadArgumentsAreRefused) {
    auto a = Placed<double>::in_blocks(identity<double>(3), 2);
    EXPECT_THAT([&] { gecon(runtime(), Norm::one, a.matrix(), -1); }, throws_saying("negative"));
    EXPECT_THAT([&] { pocon(runtime(), Triangle::lower, a.matrix(), -1); },
                throws_saying("negative"));
    EXPECT_THAT([&] { gecon(runtime(), Norm::max, a.matrix(), 1); }, throws_saying("1-norm"));
    EXPECT_THAT(
        [&] {
            gecon(runtime(), Norm::one, a.matrix().sub({0, 2}, {0, 3}), 1);
        },
        throws_saying("must be square"));
}

}  // namespace
}  // namespace inlay::test
