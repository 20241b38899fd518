// trmm, symm and syr2k, against netlib's GEMM on the matrices that they stand for.

#include "tests/support/algebra.hpp"

namespace inlay::test {
namespace {

template <class T>
T any_factor() {
    return either() ? T(Real<T>(between(0, 1))) : any_dense<T>({1, 1})(0, 0);
}

template <class T>
class GridLevel3Of : public testing::Test {};
TYPED_TEST_SUITE(GridLevel3Of, Scalars, );

TYPED_TEST(GridLevel3Of, Trmm) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const Index n = any_order();
        const bool left = either();
        const Triangle triangle = any_triangle();
        const bool unit = either();
        auto a = any_dense<T>({n, n});
        auto stored = triangle_of(triangle, a, T(not_a_number));
        for (Index i = 0; unit && i < n; ++i)
            std::tie(a(i, i), stored(i, i)) = std::pair{T(1), T(not_a_number)};
        a = triangle_of(triangle, a);
        const auto b = any_dense<T>({n, between(0, 20)}).under(left ? Op::none : Op::transpose);
        const T alpha = any_factor<T>();
        const Op op = any_op();
        Placed factor(stored.under(op), distributed);
        Placed result(b, distributed);
        trmm(runtime(), left ? Side::left : Side::right, triangle, Diagonal(unit), alpha,
             factor.under(op), result.matrix());
        must(close(result.result(), left ? product(a, b, alpha) : product(b, a, alpha),
                   2 * double(n) * epsilon<T>));
    });
}

TYPED_TEST(GridLevel3Of, SymmAndHemm) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const Index n = any_order();
        const bool left = either();
        const bool hermitian = either();
        const Triangle triangle = any_triangle();
        const auto a = any_dense<T>({n, n});
        const auto b = any_dense<T>({n, between(0, 20)}).under(left ? Op::none : Op::transpose);
        const T alpha = any_factor<T>();
        const T beta = any_factor<T>();
        const auto c =
            beta == T(0) ? Dense<T>(b.shape(), T(not_a_number)) : any_dense<T>(b.shape());
        const Op op = any_op();
        Placed stored(triangle_of(triangle, a, T(not_a_number)).under(op), distributed);
        Placed other(b.under(op), distributed);
        Placed sum(c, distributed);
        const Side side = left ? Side::left : Side::right;
        hermitian ? hemm(runtime(), side, triangle, alpha, stored.under(op), other.under(op), beta,
                         sum.matrix())
                  : symm(runtime(), side, triangle, alpha, stored.under(op), other.under(op), beta,
                         sum.matrix());
        const Dense<T> whole = mirrored(triangle, hermitian, a);
        must(close(sum.result(), product(left ? whole : b, left ? b : whole, alpha, beta, c),
                   2 * double(n + 2) * epsilon<T>));
    });
}

TYPED_TEST(GridLevel3Of, Syr2kAndHer2k) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const Shape shape{any_order(), between(1, 9)};
        const bool hermitian = either();
        const Triangle triangle = any_triangle();
        const auto a = any_dense<T>(shape);
        const auto b = any_dense<T>(shape);
        const auto c = mirrored(triangle, hermitian, any_dense<T>({shape.rows, shape.rows}));
        const T alpha = any_factor<T>();
        const T beta = hermitian ? std::real(any_factor<T>()) : any_factor<T>();
        const Op op = any_op();
        Placed first(a.under(op), distributed);
        Placed second(b, distributed);
        Placed sum(triangle_of(triangle, c, T(not_a_number)), distributed);
        hermitian ? her2k(runtime(), triangle, alpha, first.under(op), second.matrix(),
                          std::real(beta), sum.matrix())
                  : syr2k(runtime(), triangle, alpha, first.under(op), second.matrix(), beta,
                          sum.matrix());
        const Op flip = hermitian ? Op::adjoint : Op::transpose;
        const auto expected = product(b, a.under(flip), hermitian ? conjugate(alpha) : alpha, 1,
                                      product(a, b.under(flip), alpha, beta, c));
        must(close(triangle_among_nans(triangle, sum.result()), triangle_of(triangle, expected),
                   40 * epsilon<T>));
    });
}

// A GPU has other kernels for so many columns, and cuts so large a triangle.
TYPED_TEST(GridLevel3Of, TrsmUndoesTrmmWithManyColumnsOrALargeTriangle) {
    using T = TypeParam;
    if (world().size() > 1) GTEST_SKIP() << "it is about one task's body";
    use_tiles(8192);
    for (const Shape shape : {Shape{141, 4300}, Shape{1100, 3}}) {
        const auto whole = Dense<T>::tame(shape.rows, 2);
        const auto b = Dense<T>::random(shape, 1);
        for (const int variant : {0, 1, 2, 3}) {
            const auto triangle = Triangle(variant % 2);
            const auto diagonal = Diagonal(variant / 2);
            const bool on_gpu = runtime().gpu_count() > 0;
            Placed a(triangle_of(triangle, whole, T(not_a_number)), {}, variant >= 2, on_gpu);
            Placed x(b, {}, variant % 3 == 0, on_gpu);
            trmm(runtime(), Side::left, triangle, diagonal, 1, a.matrix(), x.matrix());
            trsm(runtime(), Side::left, triangle, diagonal, 1, a.matrix(), x.matrix());
            EXPECT_TRUE(close(x.result(), b, 40 * epsilon<T>)) << variant;
        }
    }
}

TEST(GridLevel3, ManyColumnsAreDividedByADiagonalThatHasNoReciprocal) {
    if (world().size() > 1) GTEST_SKIP() << "it is about one task's body";
    use_tiles(8192);
    constexpr double tiny = 0x1p-1060;
    const Dense<double> a{{tiny, 0}, {tiny, tiny}};
    const Dense<double> x({2, 4300}, 3.0);
    for (const bool row_major : {false, true}) {
        Placed b(product(a, x), {}, row_major, runtime().gpu_count() > 0);
        trsm(runtime(), Side::left, Triangle::lower, Diagonal::non_unit, 1,
             Placed(a, {}, false, false).matrix(), b.matrix());
        EXPECT_TRUE(close(b.result(), x));
    }
}

TEST(GridLevel3, HerkTakesTheDiagonalAsReal) {
    using T = std::complex<double>;
    auto a = Placed<T>::in_blocks({{T(1)}, {T(0, 1)}}, 1);
    auto c = Placed<T>::in_blocks({{T(1, 5), T(0)}, {T(0), T(1, 5)}}, 1);
    herk(runtime(), Triangle::lower, 1, a.matrix(), 1, c.matrix());
    EXPECT_TRUE(close(c.result(), {{T(2), T(0)}, {T(0, 1), T(2)}}));
}

}  // namespace
}  // namespace inlay::test
