// A failure travels with the data, until it has been reported or the data has been replaced.

#include "tests/support/placed.hpp"

namespace inlay::test {
namespace {

using testing::HasSubstr;

struct Clear {
    static constexpr const char* name = "clear";
    [[nodiscard]] static Cost cost(Shape tile) { return {.bytes = 8 * tile.entries()}; }
    static void cpu(Block<double> tile) {
        tile.for_each([&](Index i, Index j) { tile(i, j) = 0; });
    }
};

/// With several ranks, only the last one holds any of `b`.
class GridFailure : public testing::Test {
protected:
    static constexpr Index n = 6;

    void SetUp() override {
        use_tiles({});
        fill(on, a, [](Index i, Index j) { return i == j ? 2.0 : 0.0; });
        testing::internal::CaptureStderr();
    }
    void TearDown() override { EXPECT_EQ(testing::internal::GetCapturedStderr(), ""); }

    static std::string notices() {
        std::string text = testing::internal::GetCapturedStderr();
        testing::internal::CaptureStderr();
        return text;
    }
    [[nodiscard]] Matrix<double> made(Index block, int first_rank) const {
        return distributed<double>(
            on, n, n, {block, block, 1, world().size(), Layout::row_major, 0, first_rank});
    }
    /// It throws for the last column only.
    [[nodiscard]] Future<> spoil(const Matrix<double>& output) const {
        return async::fill(on, output, [last = output.cols() - 1](Index, Index j) {
            return j == last ? throw std::runtime_error("no such entry") : 1.0;
        });
    }
    static auto names_the_fill(const std::string& routine) {
        return testing::AllOf(
            throws_saying(routine + ": its input comes from a call that failed: fill: "),
            throws_saying("no such entry"));
    }
    /// Matchers may call a function twice, and a failure is reported once.
    static std::function<void()> outcome_of(const std::function<void()>& call) {
        try {
            call();
            return [] {};
        } catch (const Error& error) {
            return [error] { throw error; };
        }
    }
    [[nodiscard]] auto reading(const ConstMatrix<double>& input) const {
        return outcome_of([&] { norm(on, Norm::max, input); });
    }

    Runtime on = runtime();
    Matrix<double> a = made(2, 0);
    Matrix<double> b = made(n, world().size() - 1);
    Matrix<double> c = made(n, 0);
};

TEST_F(GridFailure, ACallThatReadsAFailedCallsOutputFailsAndReportsIt) {
    const Future<> spoiled = spoil(b);
    EXPECT_THAT(outcome_of([&] { gesv(on, a, b); }), names_the_fill("gesv"));
    EXPECT_NO_THROW(reading(b)());
}

TEST_F(GridFailure, TheFailedCallsOwnFutureStillThrows) {
    Future<> spoiled = spoil(b);
    EXPECT_THAT(reading(b), names_the_fill("norm"));
    EXPECT_THAT([&] { spoiled.get(); }, throws_saying("no such entry"));
}

TEST_F(GridFailure, AnErrorThatNobodyCollectsIsANotice) {
    static_cast<void>(spoil(b));
    EXPECT_THAT(notices(), HasSubstr("no such entry"));
    EXPECT_NO_THROW(reading(b)());
}

TEST_F(GridFailure, AChainNamesTheFirstCauseInAnyOrderOfWaiting) {
    std::array<std::size_t, 3> order{0, 1, 2};
    do {
        std::array calls{spoil(b), async::copy(on, b, c), async::gemm(on, 1, c, c, 0, a)};
        for (const std::size_t i : order) {
            const auto outcome = outcome_of([&] { calls[i].get(); });
            EXPECT_THAT(outcome, testing::Not(throws_saying("failed: copy")));
            if (i > 0) {
                EXPECT_THAT(outcome, names_the_fill(i == 1 ? "copy" : "gemm"));
            }
        }
    } while (std::ranges::next_permutation(order).found);
}

TEST_F(GridFailure, APartThatAnotherRankFilledWellIsUndefinedToo) {
    const Future<> spoiled = spoil(a);
    EXPECT_THAT(reading(a.sub({0, 2}, {0, 2}).transposed()), names_the_fill("norm"));
}

TEST_F(GridFailure, OtherMemoryIsUnaffected) {
    Future<> spoiled = spoil(a.sub({0, 2}, {0, n}));
    EXPECT_EQ(norm(on, Norm::max, a.sub({2, n}, {0, n})), 2);
    EXPECT_THROW(spoiled.get(), Error);
}

TEST_F(GridFailure, OverwritingAllOfItEndsTheMark) {
    const auto by_tasks = [&] {
        TaskGraph graph(on);
        graph.submit(Clear{}, write(graph.tiles(b, n)(0, 0)));
        graph.run();
    };
    std::vector<std::function<void()>> ways{[&] { copy(on, a, b.transposed()); },
                                            [&] { gemm(on, 1, a, a, 0, b); },
                                            [&] { fill_random(on, b, {}); }};
    if (world().max(on.cpu_count() == 0 ? 1 : 0) == 0) ways.emplace_back(by_tasks);
    for (const auto& overwrite : ways) {
        Future<> spoiled = spoil(b);
        overwrite();
        EXPECT_NO_THROW(reading(b)());
        EXPECT_THROW(spoiled.get(), Error);
    }
}

TEST_F(GridFailure, AMatrixThatZeroMultipliesIsNotRead) {
    using enum Side;
    using enum Triangle;
    Future<> spoiled = spoil(b);
    gemm(on, 0, b, b, 1, a);
    gemm(on, 0, b, b, 1, a, c);
    gemm(on, 1, a, a, 0, b, c);
    syrk(on, lower, 0, b, 1, a);
    her2k(on, upper, 0, b, b, 1, a);
    symm(on, right, lower, 0, b, b, 1, a);
    trmm(on, left, lower, Diagonal::unit, 0, b, c);
    TaskGraph graph(on);
    const auto undefined = graph.tiles(b, n);
    graph.gemm(0, undefined, undefined, 1, graph.tiles(c, n));
    graph.run();
    EXPECT_EQ(norm(on, Norm::one, a), 2);
    trsm(on, left, lower, Diagonal::unit, 0, a, b);
    EXPECT_EQ(norm(on, Norm::one, b), 0);
    EXPECT_THROW(spoiled.get(), Error);
}

TEST_F(GridFailure, OverwritingAPartDoesNot) {
    const Future<> spoiled = spoil(b);
    fill_random(on, b.sub({0, n - 1}, {0, n}), {});
    syrk(on, Triangle::lower, 1, a, 0, b);
    EXPECT_THAT(reading(b), names_the_fill("norm"));
}

TEST_F(GridFailure, ItTravelsWithPivots) {
    std::vector<Index> pivots(n);
    const Future<> spoiled = spoil(c);
    const auto factored = async::getrf(on, c, pivots);
    EXPECT_THAT(outcome_of([&] { laswp(on, a, pivots); }), names_the_fill("laswp"));
}

TEST_F(GridFailure, ItTravelsFromOneRanksLocalCallToAll) {
    std::vector<double> entries(n * n);
    const auto local = view(entries.data(), n, n, n);
    const Future<> spoiled = world().rank() == 0 ? spoil(local) : Future<>();
    EXPECT_THAT(outcome_of([&] { scatter(on, local, 0, b); }), names_the_fill("scatter"));
}

TEST_F(GridFailure, ALongChainIsWaitedForFromItsEnd) {
    double entry = 0;
    const auto x = view(&entry, 1, 1, 1);
    std::vector<Future<>> chain;
    chain.push_back(spoil(x));
    const std::array<Index, 1> pivot{1};
    while (chain.size() < 500) chain.push_back(async::laswp(on, x, pivot));
    EXPECT_THAT(outcome_of([&] { chain.back().get(); }), names_the_fill("laswp"));
}

}  // namespace
}  // namespace inlay::test
