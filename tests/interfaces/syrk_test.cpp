#include "tests/support/oracle.hpp"
#include "tests/support/placed.hpp"

namespace inlay::test {
namespace {

template <class T>
class GridSyrkOf : public testing::Test {};
TYPED_TEST_SUITE(GridSyrkOf, Scalars, );

TYPED_TEST(GridSyrkOf, MatchesBlasAndLeavesTheOtherTriangle) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const bool large = between(0, 9) == 0;  // more than one of the default tiles
        const Index n = large ? between(193, 230) : between(0, 40);
        const Index k = between(0, !large && between(0, 9) == 0 ? 1100 : 9);
        const auto a = any_dense<T>({n, k});
        auto c = any_dense<T>({n, n});
        const bool hermitian = either();
        const auto triangle = Triangle(between(0, 1));
        const auto any_factor = [] {
            return either() ? T(between(0, 1)) : any_dense<T>({1, 1})(0, 0);
        };
        const T alpha = hermitian ? std::real(any_factor()) : any_factor();
        const T beta = hermitian ? std::real(any_factor()) : any_factor();
        const Op op = any_op();
        Placed factor(a.under(op), distributed);
        Placed sum(c, distributed);
        hermitian ? herk(runtime(), triangle, std::real(alpha), factor.under(op), std::real(beta),
                         sum.matrix())
                  : syrk(runtime(), triangle, alpha, factor.under(op), beta, sum.matrix());
        oracle::Reference<T>::syrk(hermitian, "LU"[int(triangle)], alpha, a.block(), beta,
                                   c.block());
        must(close(sum.result(), c, 4 * double(k + 2) * epsilon<T>));
    });
}

TEST(GridSyrk, AZeroFactorLeavesItsOperandUnread) {
    with_small_tiles([](auto place) {
        auto a = place({{1, 2}, {3, 4}});
        auto unread = place({{not_a_number, not_a_number}, {not_a_number, not_a_number}});
        auto c = place({{not_a_number, 7}, {not_a_number, not_a_number}});
        syrk(runtime(), Triangle::lower, 1, a.matrix(), 0, c.matrix());
        syrk(runtime(), Triangle::lower, 0, unread.matrix(), 2, c.matrix());
        EXPECT_TRUE(close(c.result(), {{10, 7}, {22, 50}}));
        EXPECT_THAT(
            [&] {
                syrk(runtime(), Triangle::lower, 1, a.matrix().sub({0, 1}, {0, 2}), 0, c.matrix());
            },
            throws_saying("C is 2 x 2, and the product is 1 x 1"));
    });
}

}  // namespace
}  // namespace inlay::test
