#include <future>

#include "runtime/starpu/workers.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/placed.hpp"

namespace inlay::test {
namespace {

/// ||op(A) X - B|| / (||A|| ||X|| eps), by the largest entries.
template <class T>
double backward_error(Op op, const Dense<T>& a, const Dense<T>& x, Dense<T> b) {
    using Reference = oracle::Reference<T>;
    if (b.shape().entries() == 0) return 0;
    Reference::gemm(letter(op), 'N', T(1), a.block(), x.block(), T(-1), b.block());
    return Reference::norm('M', b.block()) /
           (Reference::norm('I', a.block()) * Reference::norm('M', x.block()) * epsilon<T>);
}

template <class T>
class GridSolverOf : public testing::Test {};
TYPED_TEST_SUITE(GridSolverOf, Scalars, );

TYPED_TEST(GridSolverOf, TrsmMatchesBlasAndReadsOneTriangle) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const bool left = either();
        const bool lower = either();
        const bool unit = either();
        const Op op = any_op();
        const Index n = between(0, between(0, 5) == 0 ? 420 : 60);
        auto a = Dense<T>::tame(n, n);
        a.for_each([&](Index i, Index j) {
            if (i == j ? unit : (i > j) != lower) a(i, j) = T(not_a_number);
        });
        auto b = any_dense<T>({n, between(0, 30)}).under(left ? Op::none : Op::transpose);
        const T alpha = between(0, 5) == 0 ? T(0) : any_dense<T>({1, 1})(0, 0);
        Placed triangle(a, distributed);
        Placed rhs(b, distributed);
        trsm(runtime(), left ? Side::left : Side::right,
             lower == (op == Op::none) ? Triangle::lower : Triangle::upper,
             unit ? Diagonal::unit : Diagonal::non_unit, alpha, triangle.under(op), rhs.matrix());
        oracle::Reference<T>::trsm(left ? 'L' : 'R', lower ? 'L' : 'U', letter(op),
                                   unit ? 'U' : 'N', alpha, a.block(), b.block());
        must(close(rhs.result(), b, 20 * epsilon<T>));
    });
}

TYPED_TEST(GridSolverOf, GetrfMatchesLapack) {
    using T = TypeParam;
    for_all([] {
        auto a = any_dense<T>({between(0, 60), between(0, 60)});
        Placed placed(a, draw_setting());
        std::vector<Index> pivots(std::min(a.rows(), a.cols()));
        const LuStatus status = getrf(runtime(), placed.matrix(), pivots);
        oracle::Factors expected = oracle::Reference<T>::getrf(a.block());
        for (Index& pivot : expected.pivots) ++pivot;
        RC_ASSERT(status.info == expected.info && pivots == expected.pivots);
        must(close(placed.result(), a, 3000 * epsilon<T>));
    });
}

TYPED_TEST(GridSolverOf, SolvesAreBackwardStableOnIllConditionedInput) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const Index n = between(0, 60);
        auto a = any_dense<T>({n, n});
        if (either())
            a.for_each([&](Index i, Index j) {
                a(i, j) = T(1) / T(Real<T>(i + j + 1)) + a(i, j) * T(100 * epsilon<T>);
            });
        const auto b = any_dense<T>({n, between(0, 9)});
        Placed system(a, distributed);
        Placed x(b, distributed);
        Placed y(b, distributed);
        std::vector<Index> pivots(n);
        const Op op = any_op();
        auto first = async::gesv(runtime(), system.matrix(), x.matrix(), pivots);
        auto second = async::getrs(runtime(), op, system.matrix(), pivots, y.matrix());
        RC_ASSERT(!first.get().singular());
        second.get();
        RC_ASSERT(backward_error(Op::none, a, x.result(), b) < 10);
        RC_ASSERT(backward_error(op, a, y.result(), b) < 10);
    });
}

TEST(GridSolver, AFactorizationSolvesManyTimes) {
    using T = std::complex<double>;
    for_all([] {
        const bool distributed = draw_setting();
        const Index n = between(1, 50);
        const auto a = any_dense<T>({n, n});
        Placed system(a, distributed);
        const Factorization lu(runtime(), system.matrix());
        for (const Op op : {Op::none, Op::transpose, Op::adjoint}) {
            const auto b = any_dense<T>({n, between(1, 5)});
            Placed x(b, distributed);
            lu.solve(x.matrix(), op);
            RC_ASSERT(backward_error(op, a, x.result(), b) < 10);
        }
    });
}

TEST(GridSolver, LaswpSwapsInTurn) {
    for_all([] {
        auto a = any_dense<float>({between(1, 50), between(0, 30)});
        Placed placed(a, draw_setting());
        const Index first = between(0, a.rows());
        std::vector<Index> pivots(between(0, a.rows() - first));
        for (Index& pivot : pivots) pivot = between(1, a.rows());
        const bool backwards = either();
        laswp(runtime(), placed.matrix(), pivots, first, backwards);
        for (Index step = 0; step < std::ssize(pivots); ++step) {
            const Index t = backwards ? std::ssize(pivots) - 1 - step : step;
            for (Index j = 0; j < a.cols(); ++j) std::swap(a(first + t, j), a(pivots[t] - 1, j));
        }
        must(close(placed.result(), a));
    });
}

TEST(GridSolver, ASingularSystemLeavesBAlone) {
    with_small_tiles([](auto place) {
        auto a = place(Dense<double>({3, 3}, 1.0));
        auto b = place({{1}, {2}, {3}});
        EXPECT_EQ(gesv(runtime(), a.matrix(), b.matrix()).info, 2);
        EXPECT_TRUE(close(a.result(), {{1, 1, 1}, {1, 0, 0}, {1, 0, 0}}));
        const Factorization lu(runtime(), a.matrix());
        EXPECT_THAT([&] { lu.solve(b.matrix()); }, throws_saying("singular"));
        EXPECT_TRUE(close(b.result(), {{1}, {2}, {3}}));
    });
}

TEST(GridSolver, ASubnormalDiagonalDivides) {
    constexpr double s = 0x1p-1030;
    with_small_tiles([&](auto place) {
        auto a = place({{2 * s, 0}, {s, 1}});
        auto b = place({{4 * s}, {3}});
        EXPECT_FALSE(gesv(runtime(), a.matrix(), b.matrix()).singular());
        EXPECT_TRUE(close(b.result(), {{2}, {3}}));
    });
}

template <class R>
void expect_division_by(R part) {
    using T = std::complex<R>;
    const T pivot(part, part);
    for (const Index block : {1, 2}) {
        auto a = Placed<T>::in_blocks({{pivot, T(0)}, {T(0, part), T(1)}}, block);
        auto b = Placed<T>::in_blocks({{T(part)}, {T(0)}}, block);
        std::vector<Index> pivots(2);
        EXPECT_FALSE(gesv(runtime(), a.matrix(), b.matrix(), pivots).singular());
        EXPECT_EQ(a.result()(1, 0), T(0.5, 0.5)) << part;
        EXPECT_EQ(b.result()(0, 0), T(0.5, -0.5)) << part;
    }
}

TEST(GridSolver, AComplexPivotDividesAtBothEndsOfTheRange) {
    for (const double part : {0x1p-1073, 0x1p-1022, 1.0, 0x1p1019, 0x1p1022, 0x1p1023})
        expect_division_by(part);
    for (const float part : {0x1p-148F, 0x1p126F, 0x1p127F}) expect_division_by(part);
}

TEST(GridSolver, ALargeSystemInTheDefaultTiles) {
    const auto a = Dense<double>::random({1100, 1100}, 5);
    const auto b = Dense<double>::random({1100, 3}, 6);
    for (const bool row_major : {false, true}) {
        use_tiles({});
        runtime().session()->least_staged_bytes = row_major ? HUGE_VAL : 1;
        Placed system(a, {}, row_major, false);
        Placed x(b, {}, row_major, false);
        gesv(runtime(), system.matrix(), x.matrix());
        EXPECT_LT(backward_error(Op::none, a, x.result(), b), 10);
    }
}

using GpuSolver = NeedsGpu;

TEST_F(GpuSolver, AMatrixOnTheGpuIsFactoredThereUnderAnyPolicy) {
    stop_engine();
    EngineOptions options = engine_options();
    options.resources.cpus = 2;
    options.resources.gpus = 1;
    options.scheduler = "eager";
    const Runtime eager(detail::Session::start(options, {}, 16));
    const auto a = Dense<double>::random({200, 200}, 5);
    const auto b = Dense<double>::random({200, 1}, 6);
    Placed system(a, {}, false, true);
    Placed x(b, {}, false, true);
    gesv(eager, system.matrix(), x.matrix());
    EXPECT_EQ(eager.session()->engine.workers().activity().cpu_tasks, 0);
    EXPECT_LT(backward_error(Op::none, a, x.result(), b), 10);
}

// The first factorization cannot start until a call made after it has run.
TEST(Getrf, DoesNotHoldUpLaterCalls) {
    if (runtime().cpu_count() < 2) GTEST_SKIP() << "the functions need two cores";
    use_tiles(4);  // so that LU can work in the tiles of the call before it
    std::array<double, 2> entries{};
    std::array<Index, 1> pivot{};
    std::promise<void> later_call_ran;
    const auto a = view(entries.data(), 1, 1, 1);
    const Future<> filled = async::fill(runtime(), a, [&](Index, Index) {
        const auto status = later_call_ran.get_future().wait_for(std::chrono::seconds(20));
        return status == std::future_status::ready ? 3.0 : 0.0;
    });
    Future<LuStatus> factored = async::getrf(runtime(), a, pivot);
    fill(runtime(), view(&entries[1], 1, 1, 1), [&](Index, Index) {
        later_call_ran.set_value();
        return 0.0;
    });
    EXPECT_FALSE(factored.get().singular());
    EXPECT_EQ(pivot[0], 1);
}

}  // namespace
}  // namespace inlay::test
