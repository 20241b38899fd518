#include "tests/support/algebra.hpp"

namespace inlay::test {
namespace {

template <class T>
class GridQrOf : public testing::Test {};
TYPED_TEST_SUITE(GridQrOf, Scalars, );

/// Square, wide, or so tall that its panels are reduced before they are factored.
Shape any_qr_shape() {
    if (between(0, 3) == 0) return {between(130, 500), between(1, 24)};
    const Index rows = any_order();
    return {rows, rows > 30 ? between(rows / 2, rows + 9) : between(0, 30)};
}

/// All of Q, by LAPACK, from these reflectors.
template <class T>
Dense<T> whole_q(const Dense<T>& factors, const std::vector<T>& tau, Index cols) {
    Dense<T> q(Shape{factors.rows(), cols});
    q.for_each([&](Index i, Index j) { q(i, j) = j < std::ssize(tau) ? factors(i, j) : T(0); });
    oracle::Reference<T>::orgqr(q.block(), tau);
    return q;
}

struct QrErrors {
    double backward;  ///< Of the worst column, over that column's length.
    double orthogonality;
};

template <class T>
QrErrors errors_of(const Dense<T>& a, const Dense<T>& factors, const std::vector<T>& tau) {
    using W = Wide<T>;
    using Reference = oracle::Reference<W>;
    const Index order = std::ssize(tau);
    const auto given = a.template as<W>();
    const auto q = whole_q(factors.template as<W>(), std::vector<W>(tau.begin(), tau.end()), order);
    const auto r =
        triangle_of(Triangle::upper, top_left(factors, {order, a.cols()})).template as<W>();
    const auto residual = product(q, r, 1, -1, given);
    QrErrors errors{
        0,
        Reference::norm('F', product(q.under(Op::adjoint), q, 1, -1, identity<W>(order)).block())};
    for (Index j = 0; j < a.cols(); ++j) {
        const auto length = [&](const Dense<W>& x) {
            return Reference::norm('F', x.block().sub(0, j, x.rows(), 1));
        };
        if (length(residual) != 0)
            errors.backward = std::max(length(residual) / length(given), errors.backward);
    }
    return errors;
}

TYPED_TEST(GridQrOf, HasLapacksReflectors) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        auto a = any_dense<T>(any_qr_shape());
        const Index order = std::min(a.rows(), a.cols());
        for (Index i = 0; i < order; ++i) a(i, i) += Real<T>(i % 2 == 0 ? 12 : -12);
        Placed placed(a, distributed);
        std::vector<T> tau(order);
        geqrf(runtime(), placed.matrix(), tau);
        const std::vector<T> lapacks = oracle::Reference<T>::geqrf(a.block());
        must(close(placed.result(), a, 400 * epsilon<T>));
        for (Index i = 0; i < order; ++i)
            RC_ASSERT(std::abs(tau[i] - lapacks[i]) < 40 * epsilon<T>);
    });
}

TYPED_TEST(GridQrOf, MultipliesByQAndFormsIt) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const Index m = any_order();
        auto factors = any_dense<T>({m, between(0, m)});
        std::vector<T> tau = oracle::Reference<T>::geqrf(factors.block());
        tau.resize(either() ? tau.size() : between(0, factors.cols()));
        const bool left = either();
        const Op op = any_op();
        const auto q = whole_q(factors, tau, m);
        const auto c = any_dense<T>({m, between(0, 20)}).under(left ? Op::none : Op::transpose);
        Placed reflectors(factors, distributed);
        Placed result(c, distributed);
        ormqr(runtime(), left ? Side::left : Side::right, op, reflectors.matrix(), tau,
              result.matrix());
        must(close(result.result(), left ? product(q.under(op), c) : product(c, q.under(op)),
                   60 * epsilon<T>));
        orgqr(runtime(), reflectors.matrix(), tau);
        must(close(reflectors.result(), top_left(q, factors.shape()), 60 * epsilon<T>));
    });
}

TYPED_TEST(GridQrOf, GelsHasLapacksSolutionAndFactors) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        auto a = any_dense<T>(any_qr_shape()).under(either() ? Op::none : Op::transpose);
        for (Index i = 0; i < std::min(a.rows(), a.cols()); ++i) a(i, i) += 12;
        const Op op = any_op();
        auto b = any_dense<T>({std::max(a.rows(), a.cols()), between(0, 3)});
        Placed factors(a, distributed);
        Placed x(b, distributed);
        RC_ASSERT(gels(runtime(), factors.matrix(), x.matrix(), op).info == 0);
        // LAPACK has no plain transpose of a complex matrix.
        const auto conjugated = [&](const Dense<T>& y) {
            return op == Op::transpose ? y.under(Op::adjoint).under(op) : y;
        };
        b = conjugated(b);
        oracle::Reference<T>::gels(op == Op::none  ? 'N'
                                   : is_complex<T> ? 'C'
                                                   : 'T',
                                   a.block(), b.block());
        must(close(factors.result(), a, 400 * epsilon<T>));
        const Shape solution{op == Op::none ? a.cols() : a.rows(), b.cols()};
        must(close(top_left(x.result(), solution), top_left(conjugated(b), solution),
                   20 * epsilon<T>));
    });
}

template <class T>
std::vector<std::pair<const char*, Dense<T>>> hard_inputs(Shape shape) {
    const auto changed = [&](auto change) {
        auto a = Dense<T>::random(shape, 3);
        a.for_each([&](Index i, Index j) { a(i, j) = change(a, i, j); });
        return a;
    };
    constexpr int widest = std::numeric_limits<Real<T>>::max_exponent * 9 / 10;
    using A = const Dense<T>&;
    return {{"random", Dense<T>::random(shape, 3)},
            {"condition 30", with_condition<T>(shape, 30)},
            {"condition 1e4", with_condition<T>(shape, 1e4)},
            {"condition 1e15", with_condition<T>(shape, 1e15)},
            {"repeated columns", changed([](A a, Index i, Index j) { return a(i, j % 7); })},
            {"zero columns",
             changed([](A a, Index i, Index j) { return j % 5 == 1 ? T(0) : a(i, j); })},
            {"triangular", changed([](A a, Index i, Index j) { return i > j ? T(0) : a(i, j); })},
            {"scaled columns", changed([](A a, Index i, Index j) {
                 return a(i, j) * std::ldexp(Real<T>(1), int(j % 5 - 2) * widest / 2);
             })},
            {"scaled rows", changed([](A a, Index i, Index j) {
                 return a(i, j) * std::ldexp(Real<T>(1), int(i % 41) - 20);
             })}};
}

TYPED_TEST(GridQrOf, IsAsAccurateAsLapackOnHardInputs) {
    using T = TypeParam;
    for (const auto& [name, a] : hard_inputs<T>({400, 70})) {
        auto factors = a;
        std::vector<T> tau = oracle::Reference<T>::geqrf(factors.block());
        const QrErrors lapacks = errors_of(a, factors, tau);
        for (const Index block : {16, 70}) {
            auto placed = Placed<T>::in_blocks(a, block);
            geqrf(runtime(), placed.matrix(), tau);
            const QrErrors own = errors_of(a, placed.result(), tau);
            EXPECT_LE(own.backward, 10 * lapacks.backward) << name;
            EXPECT_LE(own.orthogonality, 10 * lapacks.orthogonality) << name;
        }
    }
}

// Such a B makes the panels narrow.
TEST(GpuQr, FewReflectorsGoOntoVeryManyColumns) {
    if (world().size() > 1 || runtime().gpu_count() == 0) GTEST_SKIP() << "it is about one GPU";
    use_tiles({});
    using T = std::complex<float>;
    constexpr Index n = 300;
    constexpr Index count = 9000;
    auto a = Dense<T>::random({n, n}, 1);
    for (Index i = 0; i < n; ++i) a(i, i) += 30;
    Dense<T> b(Shape{n, count});
    b.for_each([&](Index i, Index j) { b(i, j) = a(i, j % n); });
    Placed<T> factors(a, {}, false, true);
    Placed<T> x(b, {}, false, true);
    EXPECT_EQ(gels(runtime(), factors.matrix(), x.matrix()).info, 0);
    b.for_each([&](Index i, Index j) { b(i, j) = i == j % n ? 1 : 0; });
    EXPECT_TRUE(close(x.result(), b, 1e-5));
}

TEST(GridQr, NoSquareOverflowsOrUnderflows) {
    with_small_tiles([](auto place) {
        for (const double scale : {1e200, 0x1p-1070}) {
            auto a = place({{3 * scale, 0}, {4 * scale, 5 * scale}});
            std::array<double, 2> tau{};
            geqrf(runtime(), a.matrix(), tau);
            EXPECT_TRUE(close(triangle_of(Triangle::upper, a.result()),
                              {{-5 * scale, -4 * scale}, {0, 3 * scale}}, 1e-14 * scale));
            EXPECT_EQ(tau[1], 0);
        }
    });
}

TEST(GridQr, AReflectorIsRightWhereverItsNormIsInRange) {
    constexpr double scale = 0x1p1021;
    auto a = Placed<double>::in_blocks({{3 * scale}, {4 * scale}}, 2);
    std::array<double, 1> tau{};
    geqrf(runtime(), a.matrix(), tau);
    EXPECT_TRUE(close(a.result(), {{-5 * scale}, {0.5}}));
    EXPECT_DOUBLE_EQ(tau[0], 1.6);
}

TEST(GridQr, ANanSpoilsOnlyItsOwnAndLaterColumns) {
    auto a = Dense<double>::random({300, 9}, 1);
    a(200, 5) = not_a_number;
    auto placed = Placed<double>::in_blocks(a, 5);
    std::vector<double> tau(9);
    geqrf(runtime(), placed.matrix(), tau);
    oracle::Reference<double>::geqrf(a.block());
    EXPECT_TRUE(close(top_left(placed.result(), {300, 5}), top_left(a, {300, 5}), 1e-13));
    EXPECT_TRUE(std::isnan(placed.result()(8, 8)));
}

TEST(GridQr, GelsTreatsMissingRankAsLapackDoes) {
    with_small_tiles([](auto place) {
        auto b = place({{1}, {2}, {3}});
        EXPECT_EQ(gels(runtime(), place({{1, 0}, {2, 0}, {3, 0}}).matrix(), b.matrix()).info, 2);
        EXPECT_EQ(gels(runtime(), place({{0, 0}, {0, 0}, {0, 1}}).matrix(), b.matrix()).info, 1);
        EXPECT_EQ(gels(runtime(), place(Dense<double>({3, 2}, 0.0)).matrix(), b.matrix()).info, 0);
        EXPECT_TRUE(close(b.result(), {{0}, {0}, {0}}));

        // Rounding hides that this is singular, or else it is found at the last column.
        const Dense<double> a{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
        auto x = place({{6}, {15}, {24}});
        const Index info = gels(runtime(), place(a).matrix(), x.matrix()).info;
        EXPECT_TRUE(info == 3 ||
                    (info == 0 && close(product(a, x.result()), {{6}, {15}, {24}}, 1e-12)));
    });
}

TEST(GridQr, GelsScalesWhatIsNearOverflowOrUnderflow) {
    for (const auto& [of_a, of_b] :
         {std::pair{1e308, 1e308}, {1.0, 1e308}, {1e307, 1e300}, {0x1p-1074, 0x1p-1073}}) {
        for (const bool tall : {true, false}) {
            auto a = Placed<double>::in_blocks(
                Dense<double>(tall ? Shape{400, 1} : Shape{1, 400}, of_a), 16);
            auto b = Placed<double>::in_blocks(Dense<double>({400, 1}, of_b), 16);
            EXPECT_EQ(gels(runtime(), a.matrix(), b.matrix()).info, 0);
            EXPECT_NEAR(b.result()(0, 0) / (of_b / of_a), tall ? 1 : 1.0 / 400, 1e-13) << of_a;
        }
    }
}

TEST(GridQr, BadArgumentsAreNamed) {
    auto a = Placed<double>::in_blocks(Dense<double>({3, 2}, 1.0), 2);
    auto b = Placed<double>::in_blocks(Dense<double>({2, 2}, 1.0), 2);
    std::vector<double> tau(3);
    EXPECT_THAT([&] { geqrf(runtime(), a.matrix(), {}); },
                throws_saying("there must be 2 entries of tau"));
    EXPECT_THAT([&] { orgqr(runtime(), a.matrix(), tau); },
                throws_saying("cannot hold 3 reflectors"));
    EXPECT_THAT([&] { gels(runtime(), a.matrix(), b.matrix()); },
                throws_saying("B must have 3 rows"));
    tau = {double(world().rank())};
    if (world().size() == 1) return;
    EXPECT_THAT([&] { orgqr(runtime(), a.matrix(), tau); }, throws_saying("disagree on tau"));
}

}  // namespace
}  // namespace inlay::test
