// What the last rank alone does differently is one error on all, and nothing is written.

#include <cfenv>

#include "inlay/graph.hpp"
#include "interfaces/c/boundary.hpp"
#include "tests/support/placed.hpp"

namespace inlay::test {
namespace {

struct Negate {
    static constexpr const char* name = "negate";
    static Cost cost(Shape tile) { return {.flops = tile.entries()}; }
    static void cpu(Block<double> tile) {
        tile.for_each([&](Index i, Index j) { tile(i, j) = -tile(i, j); });
    }
};

class GridAgreement : public testing::Test {
protected:
    static constexpr Index n = 12;

    void SetUp() override {
        if (world().size() == 1) GTEST_SKIP() << "it needs several ranks";
        use_tiles({});
    }
    void TearDown() override { use_tiles({}); }

    /// The first on the last rank, and the second on the others.
    template <class T>
    [[nodiscard]] T odd(T last, T others) const {
        return world().rank() == world().size() - 1 ? last : others;
    }
    Matrix<double> matrix(int i) { return view(&memory[i * n * n], n, n, n, spread); }
    inlay_matrix array(int i) {
        inlay_matrix made = inlay_view(INLAY_DOUBLE, &memory[i * n * n], n, n, n);
        made.spread = &c_spread;
        return made;
    }

    void expect_one_error(const std::string& message, const char* naming) {
        EXPECT_THAT(message, testing::HasSubstr(naming));
        EXPECT_EQ(message, world().broadcast(message));
        EXPECT_THAT(memory, testing::Each(1)) << message;
    }
    void refused(const char* naming, const std::function<void()>& call) {
        Error error(Fault::io, "no error");
        try {
            call();
        } catch (const Error& thrown) {
            error = thrown;
        }
        EXPECT_EQ(error.fault(), Fault::invalid_argument);
        expect_one_error(error.what(), naming);
    }
    void refused(const char* naming, inlay_status status) {
        EXPECT_EQ(status, INLAY_INVALID_ARGUMENT);
        expect_one_error(inlay_last_error(), naming);
    }

    const Runtime& on = runtime();
    BlockCyclic spread{2, 2, 1, world().size()};
    inlay_block_cyclic c_spread{2, 2, 1, world().size(), INLAY_ROW_MAJOR, 0, 0};
    std::vector<double> memory = std::vector<double>(4 * n * n, 1);
    Matrix<double> a = matrix(0);
    Matrix<double> b = matrix(1);
    Matrix<double> c = matrix(2);
    std::vector<Index> pivots = std::vector<Index>(n, n);
};

TEST_F(GridAgreement, OnThePanelMethod) {
    const WithPanelMethod method(odd(PanelMethod::spread, PanelMethod::gathered));
    refused("the panel method: this one has spread", [&] { getrf(on, a, pivots); });
}

TEST_F(GridAgreement, OnScalarsAndOptions) {
    using enum Side;
    using enum Triangle;
    using enum Diagonal;
    refused("alpha: this one has 2, and rank 0 has 1", [&] { gemm(on, odd(2, 1), a, b, 0, c); });
    refused("alpha", [&] { gemm(on, odd(0, 1), a, b, 0, c); });
    refused("beta", [&] { gemm(on, 1, a, b, odd(0.5, 0.25), c); });
    refused("math", [&] { gemm(on, 1, a, b, 0, c, odd(Math::tf32, Math::exact)); });
    refused("side", [&] { trsm(on, odd(left, right), lower, unit, 1, a, b); });
    refused("triangle", [&] { trsm(on, left, odd(lower, upper), unit, 1, a, b); });
    refused("diagonal", [&] { trsm(on, left, lower, odd(unit, non_unit), 1, a, b); });
    refused("alpha", [&] { trsm(on, left, lower, unit, odd(0, 1), a, b); });
    refused("operation", [&] { getrs(on, odd(Op::none, Op::transpose), a, pivots, b); });
    refused("kind of norm", [&] { norm(on, odd(Norm::one, Norm::max), a); });
    refused("seed 2", [&] { fill_random(on, a, Random::uniform(odd(2, 1))); });
    refused("precision", [&] { gesv_mixed(on, a, b, odd(Precision::fp16, Precision::fp32)); });
    refused("first row", [&] { laswp(on, a, std::span(pivots).first(2), odd(1, 0)); });
    refused("backwards", [&] { laswp(on, a, pivots, 0, odd(true, false)); });
    const std::vector<int> no_entries(2 * n + 1);
    const Csr<double, int> sparse{2 * n, n, 0, no_entries.data()};
    refused("slice's rows", [&] { slice(on, sparse, odd<Range>({1, n + 1}, {0, n}), {0, n}, a); });
}

TEST_F(GridAgreement, OnMatricesAndRoutines) {
    refused("shape of A", [&] { norm(on, Norm::max, a.sub({0, odd(n, n - 1)}, {0, n})); });
    refused("operation of B", [&] { copy(on, a, odd(b.transposed(), b)); });
    refused("distribution of A", [&] {
        norm(on, Norm::max, a.sub({0, 2}, odd<Range>({2, 4}, {0, 2})));
    });
    refused("type of A: this one has complex float, and rank 0 has double", [&] {
        auto* const pairs = reinterpret_cast<std::complex<float>*>(memory.data());
        odd(true, false) ? norm(on, Norm::max, view(pairs, n, n, n, spread))
                         : norm(on, Norm::max, a);
    });
    refused("routine", [&] { odd(true, false) ? copy(on, a, b) : expand(on, a, b); });
    refused("number of matrices",
            [&] { odd(true, false) ? gemm(on, 1, a, b, 1, c) : gemm(on, 1, a, b, 1, a, c); });
    const auto local = view(&memory[3 * n * n], n, n, n);
    refused("root of A", [&] { scatter(on, local, odd(1, 0), a); });
    refused("there is no rank -1", [&] { gather(on, a, odd(-1, 0), local); });
    refused("the other is not", [&] { copy(on, odd(local, a), b); });
    refused("shape", [&] { distributed<double>(on, odd(3, 4), 4, spread); });
}

TEST_F(GridAgreement, OnPivots) {
    pivots[3] = odd<Index>(0, n);
    refused("pivots[3] is 0", [&] { getrs(on, Op::none, a, pivots, b); });
    pivots[3] = odd<Index>(4, n);
    refused("disagree on the pivots", [&] { getrs(on, Op::none, a, pivots, b); });
    refused("disagree on the pivots", [&] { laswp(on, a, pivots); });
    refused("12 pivots, not 2", [&] { getrf(on, a, std::span(pivots).first(odd<Index>(2, n))); });
}

TEST_F(GridAgreement, OnTheOrderOfWaits) {
    std::array norms{async::norm(on, Norm::max, a), async::norm(on, Norm::one, a)};
    refused("which call to wait for", [&] { norms[odd(1, 0)].get(); });
    refused("which call to wait for", [&] { norms[odd(0, 1)].get(); });
}

TEST_F(GridAgreement, ARankMayDropAResultThatOthersTake) {
    if (auto largest = async::norm(on, Norm::max, a); odd(false, true)) {
        EXPECT_EQ(largest.get(), 1);
    }
    EXPECT_EQ(norm(on, Norm::one, a), n);
}

TEST_F(GridAgreement, OnTheSetting) {
    use_tiles(odd(4, 6));
    refused("tile_width", [&] { gemm(on, 1, a, b, 0, c); });
    use_tiles({});
    if (on.cpu_count() == 0) return;
    std::fesetround(odd(FE_UPWARD, FE_TONEAREST));
    refused("rounding mode", [&] { gemm(on, 1, a, b, 0, c); });
    std::fesetround(FE_TONEAREST);
}

TEST_F(GridAgreement, OnAUsersTasks) {
    TaskGraph graph(on);
    const auto tiles = graph.tiles(a, 2);
    graph.submit(Negate{}, readwrite(tiles(0, odd(1, 0))));
    refused("tasks' names and tiles", [&] { graph.run(); });
    if (odd(true, false)) graph.submit(Negate{}, readwrite(tiles(0, 0)));
    refused("number of tasks", [&] { graph.run(); });
}

TEST_F(GridAgreement, InC) {
    inlay_runtime handle{on};
    Index info = 0;
    double found = 0;
    const inlay_scalar one = inlay_real(1);
    refused("info is null",
            inlay_getrf(&handle, array(0), pivots.data(), odd<Index*>(nullptr, &info), nullptr));
    refused("the runtime is null", inlay_norm(odd<inlay_runtime*>(nullptr, &handle), INLAY_MAX_NORM,
                                              array(0), &found, nullptr));
    refused("3 is not a value of inlay_op",
            inlay_getrs(&handle, odd(inlay_op(3), INLAY_NO_OP), array(0), pivots.data(), array(1),
                        nullptr));
    refused("imaginary part", inlay_gemm(&handle, {1, odd(1.0, 0.0)}, array(0), array(1), one,
                                         array(2), INLAY_EXACT, nullptr));
    inlay_matrix other = array(1);
    other.type = odd(INLAY_FLOAT, INLAY_DOUBLE);
    refused("types do not go together",
            inlay_gesv(&handle, array(0), other, nullptr, &info, nullptr));
    refused("type of B", inlay_copy(&handle, array(0), other, nullptr));
    inlay_factorization* factors = nullptr;
    refused("info is null", inlay_factor(&handle, array(0), odd<Index*>(nullptr, &info), &factors));
    refused("is null", inlay_solve(nullptr, INLAY_NO_OP, array(1), nullptr));
    EXPECT_EQ(inlay_norm(&handle, INLAY_MAX_NORM, array(0), &found, nullptr), INLAY_OK);
    EXPECT_EQ(found, 1);
}

TEST_F(GridAgreement, InKeptFactorizations) {
    const auto made = [&](double diagonal) {
        const auto matrix = distributed<double>(on, n, n, spread);
        fill(on, matrix, [=](Index i, Index j) { return i == j ? diagonal : 0.0; });
        return matrix;
    };
    const CholeskyFactorization definite(on, Triangle::lower, made(2));
    const CholeskyFactorization indefinite(on, Triangle::lower, made(-2));
    const Factorization regular(on, made(2));
    const Factorization singular(on, made(0));
    refused("5 is not a value of Op", [&] { definite.solve(b, odd(Op(5), Op::none)); });
    refused("5 is not a value of Op", [&] { regular.solve(b, odd(Op(5), Op::none)); });
    refused("singular", [&] { odd(&singular, &regular)->solve(b); });
    const auto* const either = odd(&indefinite, &definite);
    refused("not positive", [&] { either->solve(b); });
    refused("not positive", [&] { std::ignore = either->rcond(); });
    refused("not positive", [&] { std::ignore = either->log_det(); });
    const Index order = odd(Index{1} << 60, n);
    refused("A is", [&] { Factorization(on, view(memory.data(), order, order, n, spread)); });
    EXPECT_EQ(singular.rcond(), 0);
}

TEST_F(GridAgreement, InCsKeptFactorizations) {
    inlay_runtime handle{on};
    for (const bool singular : {false, true}) {
        std::vector<double> entries(n * n);
        fill(on, view(entries.data(), n, n, n, spread),
             [=](Index i, Index j) { return i == j && !singular ? 2.0 : 0.0; });
        inlay_matrix system = array(0);
        system.data = entries.data();
        Index info = 0;
        inlay_factorization* kept = nullptr;
        ASSERT_EQ(inlay_factor(&handle, system, &info, &kept), INLAY_OK);
        double found = -1;
        inlay_scalar sign{};
        refused("rcond is null", inlay_rcond(kept, odd<double*>(nullptr, &found)));
        refused("sign is null", inlay_log_det(kept, odd<inlay_scalar*>(nullptr, &sign), &found));
        refused("logarithm is null", inlay_log_det(kept, &sign, odd<double*>(nullptr, &found)));
        const inlay_matrix local = inlay_view(INLAY_FLOAT, memory.data(), n, n, n);
        refused(singular ? "singular" : "types",
                inlay_solve(kept, INLAY_NO_OP, odd(local, array(1)), nullptr));
        EXPECT_EQ(found, -1);
        EXPECT_EQ(inlay_rcond(kept, &found), INLAY_OK);
        EXPECT_EQ(found, singular ? 0 : 1);
        inlay_free_factorization(kept);
    }
}

TEST_F(GridAgreement, ACallbackThatThrowsOnOneRankFailsTheCallOnAll) {
    const auto entry = [throws = odd(true, false)](Index, Index) {
        return throws ? throw 7 : 1.0;  // not even an exception of the standard's
    };
    EXPECT_THAT([&] { fill(on, a, entry); },
                testing::Throws<Error>(testing::Property(&Error::fault, Fault::task)));
    EXPECT_EQ(norm(on, Norm::max, b), 1);
}

TEST_F(GridAgreement, WhatIsLocalMayDiffer) {
    const auto padded = view(memory.data(), n, n, odd(n + 1, n), spread);
    fill(on, padded, [](Index i, Index j) { return i == j ? 2.0 : 0.0; });
    gesv(on, padded, c, odd(std::span(pivots), std::span<Index>()));
    gemm(on, odd(-0.0, 0.0), padded, padded, 1, c);
    EXPECT_EQ(norm(on, Norm::max, c), 0.5);
}

}  // namespace
}  // namespace inlay::test
