#include "tests/support/oracle.hpp"
#include "tests/support/placed.hpp"

namespace inlay::test {
namespace {

template <class T>
class GridProductOf : public testing::Test {};
TYPED_TEST_SUITE(GridProductOf, Scalars, );

TYPED_TEST(GridProductOf, GemmMatchesBlas) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const Index m = between(0, either() ? 3 : 60);
        const Index n = between(0, either() ? 3 : 60);
        const Index k = between(0, between(0, 5) == 0 ? 500 : 60);
        const Op op_a = any_op();
        const Op op_b = any_op();
        const auto a = any_dense<T>({m, k}).under(op_a);
        const auto b = any_dense<T>({k, n}).under(op_b);
        auto c = any_dense<T>({m, n});
        const T alpha = any_dense<T>({1, 1})(0, 0);
        const T beta = either() ? T(between(0, 1)) : alpha * alpha;
        Placed left(a, distributed);
        Placed right(b, distributed);
        Placed product(c, distributed);
        gemm(runtime(), alpha, left.under(op_a), right.under(op_b), beta, product.matrix());
        oracle::Reference<T>::gemm(letter(op_a), letter(op_b), alpha, a.block(), b.block(), beta,
                                   c.block());
        must(close(product.result(), c, double(k + 2) * epsilon<T>));
        must(close(left.result(), a));
    });
}

TYPED_TEST(GridProductOf, GemmBroadcastsC) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const Shape shape{between(0, 40), between(0, 40)};
        const auto a = any_dense<T>({shape.rows, between(0, 20)});
        const auto b = any_dense<T>({a.cols(), shape.cols});
        const auto c = any_dense<T>({either() ? 1 : shape.rows, either() ? 1 : shape.cols});
        Dense<T> expected(shape);
        expected.for_each(
            [&](Index i, Index j) { expected(i, j) = c(i % c.rows(), j % c.cols()); });
        Placed left(a, distributed);
        Placed right(b, distributed);
        Placed bias(c, distributed);
        Placed y(Dense<T>(shape, T(not_a_number)), distributed);
        expand(runtime(), bias.matrix(), y.matrix());
        must(close(y.result(), expected));
        gemm(runtime(), T(2), left.matrix(), right.matrix(), T(3), bias.matrix(), y.matrix());
        oracle::Reference<T>::gemm('N', 'N', T(2), a.block(), b.block(), T(3), expected.block());
        must(close(y.result(), expected, 40 * epsilon<T>));
    });
}

TYPED_TEST(GridProductOf, NormsMatchLapack) {
    using T = TypeParam;
    for_all([] {
        const auto a = any_dense<T>({between(0, 50), between(0, 50)});
        Placed placed(a, draw_setting());
        const Index kind = between(0, 3);
        const double expected = oracle::Reference<T>::norm("M1IF"[kind], a.block());
        RC_ASSERT(std::abs(norm(runtime(), Norm(kind), placed.matrix()) - expected) <=
                  60 * epsilon<T> * expected);
    });
}

template <class In, class Out>
void expect_sums_in_floats(double rounding) {
    for_all([&] {
        const bool distributed = draw_setting();
        const auto a = any_dense<In>({between(1, 30), between(1, 600)});
        const auto b = any_dense<In>({a.cols(), between(1, 30)});
        const auto c = any_dense<Out>({a.rows(), b.cols()});
        Placed left(a, distributed);
        Placed right(b, distributed);
        Placed product(c, distributed);
        const float beta = either() ? 0 : 2;
        gemm(runtime(), 1, left.matrix(), right.matrix(), beta, product.matrix());
        auto exact = c.template as<double>();
        oracle::Reference<double>::gemm('N', 'N', 1, std::as_const(a).template as<double>().block(),
                                        b.template as<double>().block(), beta, exact.block());
        const auto found = product.result();
        exact.for_each([&](Index i, Index j) {
            RC_ASSERT(std::abs(double(found(i, j)) - exact(i, j)) <=
                      1e-4 + rounding * std::abs(exact(i, j)));
        });
    });
}

TEST(GridProduct, SixteenBitInputsAreSummedInFloatsAndRoundedOnce) {
    expect_sums_in_floats<Half, float>(0);
    expect_sums_in_floats<Half, Half>(0x1p-11);
    expect_sums_in_floats<BFloat16, float>(0);
    expect_sums_in_floats<BFloat16, BFloat16>(0x1p-8);
}

template <class From, class To>
void expect_conversion() {
    for_all([] {
        const bool distributed = draw_setting();
        const Op op = any_op();
        const auto a = any_dense<From>({between(0, 40), between(0, 40)});
        Placed from(a, distributed);
        Placed to(Dense<To>(a.under(op).shape()), distributed);
        copy(runtime(), from.under(op), to.matrix());
        must(close(to.result(), a.under(op).template as<To>()));
    });
}

TEST(GridProduct, CopyConvertsAndRedistributes) {
    expect_conversion<double, double>();
    expect_conversion<double, Half>();
    expect_conversion<BFloat16, float>();
    expect_conversion<std::complex<double>, std::complex<float>>();
}

TEST(Float16, RoundsToNearestEvenAtEveryMagnitude) {
    const auto bits = [](auto value) { return std::bit_cast<std::uint16_t>(value); };
    EXPECT_EQ(bits(Half(1)), 0x3c00);
    EXPECT_EQ(bits(Half(-0x1p-24)), 0x8001);
    EXPECT_EQ(bits(Half(65519.9)), 0x7bff);
    EXPECT_EQ(bits(Half(65520)), 0x7c00);
    EXPECT_EQ(bits(Half(1e300)), 0x7c00);
    EXPECT_TRUE(std::isnan(float(Half(not_a_number))));
    for (std::uint16_t code = 0; code < 0x7bff; ++code) {
        const auto low = double(std::bit_cast<Half>(code));
        const auto high = double(std::bit_cast<Half>(std::uint16_t(code + 1)));
        ASSERT_EQ(bits(Half(low)), code);
        ASSERT_EQ(bits(Half((low + high) / 2)), code + code % 2);
        ASSERT_EQ(float(std::bit_cast<BFloat16>(code)),
                  std::bit_cast<float>(std::uint32_t{code} << 16));
    }
}

TEST(GridProduct, UnreadOperandsMayHoldNan) {
    with_small_tiles([](auto place) {
        const Dense<double> poison({2, 2}, not_a_number);
        auto a = place({{1, 2}, {3, 4}});
        auto b = place({{5, 6}, {7, 8}});
        auto c = place(poison);
        gemm(runtime(), 1, a.matrix(), b.matrix(), 0, c.matrix());
        EXPECT_TRUE(close(c.result(), {{19, 22}, {43, 50}}));
        auto unread = place(poison);
        gemm(runtime(), 0, unread.matrix(), unread.matrix(), 2, a.matrix());
        EXPECT_TRUE(close(a.result(), {{2, 4}, {6, 8}}));
        gemm(runtime(), 1, unread.matrix().sub({0, 2}, {0, 0}), unread.matrix().sub({0, 0}, {0, 2}),
             2, a.matrix());
        EXPECT_TRUE(close(a.result(), {{4, 8}, {12, 16}}));
        EXPECT_TRUE(std::isnan(norm(runtime(), Norm::max, unread.matrix())));
    });
}

TEST(GridProduct, OnesTimesOnesIsRightEveryTime) {
    use_tiles(64);
    constexpr Index n = 512;
    const std::vector<float> ones(n * n, 1);
    for (int round = 0; round < (runtime().gpu_count() > 0 ? 100 : 3); ++round) {
        std::vector<float> c(n * n);
        gemm(runtime(), 1, view(ones.data(), n, n, n), view(ones.data(), n, n, n), 0,
             view(c.data(), n, n, n));
        ASSERT_EQ(std::count(c.begin(), c.end(), float{n}), n * n);
    }
}

TEST(GridProduct, Tf32IsUsedOnlyWhenAskedFor) {
    use_tiles({});
    constexpr Index n = 256;
    constexpr float needs_20_bits = 1 + 0x1p-20;
    Dense<float> identity({n, n}, 0);
    for (Index i = 0; i < n; ++i) identity(i, i) = 1;
    std::vector<float> packed(n * n);
    identity.for_each([&](Index i, Index j) { packed[i + j * n] = identity(i, j); });
    const std::vector<float> a(n * n, needs_20_bits);
    std::vector<float> c(n * n);
    gemm(runtime(), 1, view(a.data(), n, n, n), view(packed.data(), n, n, n), 0,
         view(c.data(), n, n, n));
    EXPECT_EQ(c, a);
    gemm(runtime(), 1, view(a.data(), n, n, n), view(packed.data(), n, n, n), 0,
         view(c.data(), n, n, n), Math::tf32);
    if (runtime().cpu_count() == 0) {
        EXPECT_EQ(c.front(), 1);
    } else {
        EXPECT_NEAR(c.front(), 1, 0x1p-19);
    }
}

TEST(GridProduct, ScatterAndGatherAreInverses) {
    for_all([] {
        draw_setting();
        auto a = any_dense<double>({between(0, 50), between(0, 50)}).in_layout(true);
        const auto spread = distributed<double>(runtime(), a.rows(), a.cols(), any_spread());
        const int root = int(between(0, world().size() - 1));
        scatter(runtime(),
                view(a.block().data, a.rows(), a.cols(), a.block().ld, Layout::row_major), root,
                spread);
        Dense<double> back(a.shape());
        for (int rank = 0; rank < world().size(); ++rank) {
            gather(runtime(), spread, rank,
                   view(back.block().data, a.rows(), a.cols(), back.block().ld));
        }
        must(close(back, a));
    });
}

}  // namespace
}  // namespace inlay::test
