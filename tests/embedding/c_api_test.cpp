// The C interface passes its arguments on rightly. The routines have their own tests.

#include "inlay/inlay.h"
#include "tests/embedding/host.hpp"

namespace inlay::test {
namespace {

using testing::ElementsAre;
using Pair = std::complex<double>;
using Doubles = std::vector<double>;

inlay_matrix doubles(const Doubles& entries, Index rows) {
    return inlay_view(INLAY_DOUBLE, entries.data(), rows, std::ssize(entries) / rows, rows);
}

auto near(const Doubles& entries) {
    return testing::Pointwise(testing::DoubleNear(1e-14), entries);
}

class CApi : public testing::Test {
protected:
    void SetUp() override {
        inlay_options options = inlay_default_options();
        options.cpus = 2;
        options.gpus = 0;
        options.tile_width = 1;
        options.notify = [](const char* line, void* all) {
            *static_cast<std::string*>(all) += line;
        };
        options.notify_context = &notices;
        ok(inlay_start(&options, &runtime));
    }
    void TearDown() override { inlay_stop(runtime); }

    static void ok(inlay_status status) { EXPECT_EQ(status, INLAY_OK) << inlay_last_error(); }
    static void refused(inlay_status status, const char* text) {
        EXPECT_EQ(status, INLAY_INVALID_ARGUMENT);
        EXPECT_THAT(inlay_last_error(), HasSubstr(text));
    }

    inlay_runtime* runtime = nullptr;
    std::string notices;
    const inlay_scalar zero = inlay_real(0);
    const inlay_scalar one = inlay_real(1);
    Doubles a{1, 3, 2, 4};
    Doubles b{5, 7, 6, 8};
    Doubles c = Doubles(4, NAN);
};

TEST(Version, IsTheSameInTheHeadersAndTheLibrary) {
    EXPECT_EQ(inlay_version(), std::to_string(INLAY_VERSION_MAJOR) + '.' +
                                   std::to_string(INLAY_VERSION_MINOR) + '.' +
                                   std::to_string(INLAY_VERSION_PATCH));
}

inlay_batch pair_of(const Doubles& all, int64_t cols = 2) {
    return {inlay_view(INLAY_DOUBLE, all.data(), 2, cols, 2), 2, 2 * cols, nullptr};
}

TEST_F(CApi, BatchesOfSystemsNameTheItemThatFailed) {
    Doubles lu{0, 2, 4, 0, 1, 2, 2, 4};
    Doubles x(4, 8);
    std::array<int64_t, 4> pivots{};
    std::array<int64_t, 2> info{};
    inlay_batch_result result{};
    inlay_future* future = nullptr;
    ok(inlay_gesv_batched(runtime, pair_of(lu), pair_of(x, 1), pivots.data(), info.data(), &result,
                          &future));
    ok(inlay_wait(future));
    EXPECT_THAT((std::array{result.failed, result.first, result.info}), ElementsAre(1, 1, 2));
    EXPECT_THAT(info, ElementsAre(0, 2));
    EXPECT_THAT(x, ElementsAre(4, 2, 8, 8));
    EXPECT_EQ(inlay_getrf_batched(runtime, pair_of(lu), pivots.data(), nullptr, nullptr, nullptr),
              INLAY_INVALID_ARGUMENT);
    EXPECT_EQ(inlay_getrf_batched(runtime, pair_of(lu), nullptr, info.data(), nullptr, nullptr),
              INLAY_INVALID_ARGUMENT);

    lu = {0, 2, 4, 0, 1, 0, 0, 8};
    x.assign(4, 8);
    ok(inlay_getrf_batched(runtime, pair_of(lu), pivots.data(), nullptr, &result, nullptr));
    ok(inlay_getrs_batched(runtime, INLAY_TRANSPOSE, pair_of(lu), pivots.data(), pair_of(x, 1),
                           nullptr));
    ok(inlay_getri_batched(runtime, pair_of(lu), pivots.data(), nullptr, &result, nullptr));
    EXPECT_EQ(result.first, -1);
    EXPECT_THAT(x, ElementsAre(2, 4, 8, 1));
    EXPECT_THAT(lu, ElementsAre(0, 0.25, 0.5, 0, 1, 0, 0, 0.125));

    Doubles definite{16, 0, 0, 256, 1, 0, 0, 16};
    x.assign(4, 1 << 16);
    ok(inlay_posv_batched(runtime, INLAY_LOWER, pair_of(definite), pair_of(x, 1), nullptr, &result,
                          nullptr));
    ok(inlay_potrf_batched(runtime, INLAY_UPPER, pair_of(definite), nullptr, &result, nullptr));
    ok(inlay_potrs_batched(runtime, INLAY_UPPER, pair_of(definite), pair_of(x, 1), nullptr));
    ok(inlay_trsm_batched(runtime, INLAY_LEFT, INLAY_LOWER, INLAY_NON_UNIT, one, pair_of(definite),
                          pair_of(x, 1), nullptr));
    EXPECT_THAT(x, ElementsAre(512, 4, 1 << 16, 512));
}

TEST_F(CApi, BatchesHaveQrAndSpectra) {
    const Doubles given{3, 4, 4, -3, 2, 0, 0, 1};
    const auto near = [](const Doubles& wanted) {
        return testing::Pointwise(testing::DoubleNear(1e-14), wanted);
    };
    Doubles all = given;
    Doubles list(4);
    Doubles x{3, 4, 2, 0};
    inlay_batch_result result{};
    ok(inlay_geqrf_batched(runtime, pair_of(all), list.data(), nullptr));
    ok(inlay_ormqr_batched(runtime, INLAY_LEFT, INLAY_TRANSPOSE, pair_of(all), list.data(), 2,
                           pair_of(x, 1), nullptr));
    EXPECT_THAT(x, near({-5, 0, 2, 0}));
    ok(inlay_orgqr_batched(runtime, pair_of(all), list.data(), 2, nullptr));
    EXPECT_THAT(all, near({-0.6, -0.8, -0.8, 0.6, 1, 0, 0, 1}));
    all = given;
    ok(inlay_gels_batched(runtime, INLAY_NO_OP, pair_of(all), pair_of(x, 1), nullptr, &result,
                          nullptr));
    EXPECT_THAT(x, near({-0.6, -0.8, 1, 0}));
    ok(inlay_svd_batched(runtime, pair_of(given), list.data(), pair_of(all, 0), pair_of(all, 0),
                         nullptr));
    EXPECT_THAT(list, near({5, 5, 2, 1}));
    all = given;
    ok(inlay_heev_batched(runtime, INLAY_VALUES, INLAY_LOWER, pair_of(all), list.data(), nullptr,
                          &result, nullptr));
    EXPECT_THAT(list, near({-5, 5, 1, 2}));
}

TEST_F(CApi, ReportsItsResources) {
    inlay_resources found{};
    ok(inlay_get_resources(runtime, &found));
    EXPECT_THAT((std::array{found.rank, found.rank_count, found.cpu_count, found.gpu_count}),
                ElementsAre(0, 1, 2, 0));
    ok(inlay_set_stream(runtime, nullptr));
    ok(inlay_set_panel_method(runtime, INLAY_SPREAD_PANEL));
    EXPECT_EQ(inlay_set_panel_method(runtime, std::bit_cast<inlay_panel_method>(3)),
              INLAY_INVALID_ARGUMENT);
    ok(inlay_free_caches(runtime));
}

TEST_F(CApi, MultipliesInEveryForm) {
    ok(inlay_gemm(runtime, one, doubles(a, 2), doubles(b, 2), zero, doubles(c, 2), INLAY_EXACT,
                  nullptr));
    EXPECT_THAT(c, ElementsAre(19, 43, 22, 50));

    inlay_matrix by_rows = doubles(a, 2);
    by_rows.layout = INLAY_ROW_MAJOR;
    const Doubles bias{100, 200};
    ok(inlay_gemm_broadcast(runtime, one, by_rows, doubles(b, 2), one, doubles(bias, 2),
                            doubles(c, 2), INLAY_EXACT, nullptr));
    EXPECT_THAT(c, ElementsAre(126, 238, 130, 244));

    const auto entry = [](const Doubles& all) {
        return inlay_view(INLAY_DOUBLE, all.data(), 1, 1, 1);
    };
    const std::array<const void*, 4> reversed{&c[3], &c[2], &c[1], &c[0]};
    ok(inlay_gemm_batched(runtime, one, {entry(a), 4, 1, nullptr}, {entry(b), 1, 0, nullptr}, zero,
                          {entry(c), 4, 0, reversed.data()}, INLAY_EXACT, nullptr));
    EXPECT_THAT(c, ElementsAre(20, 10, 15, 5));

    const Pair x(1, 2);
    Pair y;
    inlay_matrix adjoint = inlay_view(INLAY_COMPLEX_DOUBLE, &x, 1, 1, 1);
    adjoint.op = INLAY_ADJOINT;
    ok(inlay_gemm(runtime, {0, 1}, adjoint, inlay_view(INLAY_COMPLEX_DOUBLE, &x, 1, 1, 1), zero,
                  inlay_view(INLAY_COMPLEX_DOUBLE, &y, 1, 1, 1), INLAY_EXACT, nullptr));
    EXPECT_EQ(y, Pair(0, 5));
}

TEST_F(CApi, MultipliesByATriangleOrItsMirrorImage) {
    ok(inlay_symm(runtime, INLAY_LEFT, INLAY_UPPER, one, doubles(a, 2), doubles(b, 2), zero,
                  doubles(c, 2), nullptr));
    EXPECT_THAT(c, ElementsAre(19, 38, 22, 44));
    ok(inlay_hemm(runtime, INLAY_RIGHT, INLAY_LOWER, one, doubles(a, 2), doubles(b, 2), zero,
                  doubles(c, 2), nullptr));
    EXPECT_THAT(c, ElementsAre(23, 31, 39, 53));
    ok(inlay_syr2k(runtime, INLAY_LOWER, one, doubles(a, 2), doubles(b, 2), zero, doubles(c, 2),
                   nullptr));
    EXPECT_THAT(c, ElementsAre(34, 62, 39, 106));
    ok(inlay_her2k(runtime, INLAY_UPPER, one, doubles(a, 2), doubles(b, 2), 1, doubles(c, 2),
                   nullptr));
    EXPECT_THAT(c, ElementsAre(68, 62, 101, 212));
    ok(inlay_trmm(runtime, INLAY_LEFT, INLAY_LOWER, INLAY_UNIT, one, doubles(a, 2), doubles(b, 2),
                  nullptr));
    EXPECT_THAT(b, ElementsAre(5, 22, 6, 26));
}

TEST_F(CApi, SolvesADefiniteSystemInEveryWay) {
    const Doubles given{4, 2, NAN, 5};
    int64_t info = -1;
    const auto solves = [&](const auto& solve) {
        a = given;
        b = {8, 12};
        ok(solve(doubles(a, 2), doubles(b, 2)));
        EXPECT_THAT(b, testing::Pointwise(testing::DoubleNear(1e-14), {1.0, 2.0}));
    };
    solves([&](auto system, auto x) {
        return inlay_posv(runtime, INLAY_LOWER, system, x, &info, nullptr);
    });
    solves([&](auto system, auto x) {
        ok(inlay_potrf(runtime, INLAY_LOWER, system, &info, nullptr));
        return inlay_potrs(runtime, INLAY_LOWER, system, x, nullptr);
    });
    EXPECT_EQ(info, 0);
    ok(inlay_potri(runtime, INLAY_LOWER, doubles(a, 2), &info, nullptr));
    EXPECT_EQ(a[0], 5.0 / 16);
    inlay_mixed_result mixed{};
    solves([&](auto system, auto x) {
        return inlay_posv_mixed(runtime, INLAY_LOWER, system, x, INLAY_FP32_UPDATES, &mixed);
    });
    solves([&](auto system, auto x) {
        a[2] = 2;
        return inlay_gesv_mixed(runtime, system, x, INLAY_FP16_UPDATES, &mixed);
    });
    EXPECT_TRUE(mixed.info == 0 && mixed.iterations > 0 && mixed.fell_back == 0);
    mixed = {};
    solves([&](auto system, auto x) {
        inlay_future* future = nullptr;
        ok(inlay_posv_mixed_async(runtime, INLAY_LOWER, system, x, INLAY_FP32_UPDATES, &mixed,
                                  &future));
        EXPECT_EQ(mixed.iterations, 0);
        return inlay_wait(future);
    });
    EXPECT_GT(mixed.iterations, 0);

    inlay_factorization* kept = nullptr;
    solves([&](auto system, auto x) {
        ok(inlay_factor_cholesky(runtime, INLAY_LOWER, system, &info, &kept));
        return inlay_solve(kept, INLAY_NO_OP, x, nullptr);
    });
    double number = 0;
    inlay_scalar sign{};
    ok(inlay_rcond(kept, &number));
    EXPECT_NEAR(number, 16.0 / 49, 1e-15);
    ok(inlay_log_det(kept, &sign, &number));
    EXPECT_NEAR(sign.real * std::exp(number), 16, 1e-14);
    refused(inlay_rcond(kept, nullptr), "rcond is null");
    std::array<int64_t, 3> signs{};
    const auto count_signs = [&] {
        return inlay_inertia(kept, signs.data(), &signs[1], &signs[2]);
    };
    refused(count_signs(), "find the inertia");
    inlay_free_factorization(kept);

    for (const auto factor : {inlay_factor_hermitian, inlay_factor_symmetric}) {
        solves([&](auto system, auto x) {
            ok(factor(runtime, INLAY_LOWER, system, &info, &kept));
            ok(count_signs());
            return inlay_solve(kept, INLAY_NO_OP, x, nullptr);
        });
        EXPECT_THAT(signs, testing::ElementsAre(2, 0, 0));
        inlay_free_factorization(kept);
    }
}

TEST_F(CApi, InvertsAndFits) {
    int64_t info = -1;
    std::array<int64_t, 2> pivots{};
    ok(inlay_getrf(runtime, doubles(a, 2), pivots.data(), &info, nullptr));
    ok(inlay_getri(runtime, doubles(a, 2), pivots.data(), &info, nullptr));
    EXPECT_THAT(a, near({-2, 1.5, 1, -0.5}));
    ok(inlay_trtri(runtime, INLAY_UPPER, INLAY_UNIT, doubles(b, 2), &info, nullptr));
    EXPECT_THAT(b, ElementsAre(5, 7, -6, 8));
    c = {5, 2};
    ok(inlay_trtrs(runtime, INLAY_UPPER, INLAY_TRANSPOSE, INLAY_NON_UNIT, doubles(b, 2),
                   doubles(c, 2), &info, nullptr));
    EXPECT_THAT(c, near({1, 1}));
    b[3] = 0;
    ok(inlay_trtrs(runtime, INLAY_UPPER, INLAY_NO_OP, INLAY_NON_UNIT, doubles(b, 2), doubles(c, 2),
                   &info, nullptr));
    EXPECT_EQ(info, 2);

    double tau = 0;
    a = {3, 4};
    b = {3, 4};
    ok(inlay_geqrf(runtime, doubles(a, 2), &tau, nullptr));
    ok(inlay_ormqr(runtime, INLAY_LEFT, INLAY_TRANSPOSE, doubles(a, 2), &tau, 1, doubles(b, 2),
                   nullptr));
    EXPECT_THAT(b, near({-5, 0}));
    refused(inlay_orgqr(runtime, doubles(a, 2), nullptr, 1, nullptr), "tau is null");
    ok(inlay_orgqr(runtime, doubles(a, 2), &tau, 1, nullptr));
    EXPECT_THAT(a, near({-0.6, -0.8}));
    ok(inlay_gels(runtime, INLAY_NO_OP, doubles(a, 2), doubles(b, 2), &info, nullptr));
    EXPECT_NEAR(b[0], 3, 1e-14);
}

TEST_F(CApi, EstimatesConditionNumbers) {
    a = {2, NAN, 0, 8};
    Doubles rconds(3);
    ok(inlay_trcon(runtime, INLAY_ONE_NORM, INLAY_UPPER, INLAY_NON_UNIT, doubles(a, 2),
                   rconds.data(), nullptr));
    ok(inlay_pocon(runtime, INLAY_UPPER, doubles(a, 2), 64, &rconds[1], nullptr));
    a[1] = 0;
    ok(inlay_gecon(runtime, INLAY_INFINITY_NORM, doubles(a, 2), 16, &rconds[2], nullptr));
    EXPECT_THAT(rconds, near({0.25, 0.0625, 0.125}));
    refused(inlay_gecon(runtime, INLAY_MAX_NORM, doubles(a, 2), 8, rconds.data(), nullptr),
            "1-norm");
    refused(inlay_pocon(runtime, INLAY_UPPER, doubles(a, 2), 64, nullptr, nullptr),
            "rcond is null");
}

TEST_F(CApi, FindsSingularValuesAndWhatFollowsFromThem) {
    a = {0, 1, -4, 0};
    Doubles values(2);
    const inlay_matrix none = inlay_view(INLAY_DOUBLE, nullptr, 0, 0, 1);
    ok(inlay_svd(runtime, doubles(a, 2), values.data(), none, doubles(c, 2), nullptr));
    EXPECT_THAT(values, near({4, 1}));
    EXPECT_NEAR(std::abs(c[2]), 1, 1e-14);
    ok(inlay_polar(runtime, INLAY_LEFT, doubles(a, 2), doubles(b, 2), doubles(c, 2), nullptr));
    EXPECT_THAT(b, near({0, 1, -1, 0}));
    EXPECT_THAT(c, near({4, 0, 0, 1}));

    b = {8, 3};
    int64_t rank = -1;
    inlay_future* future = nullptr;
    ok(inlay_gelsd(runtime, doubles(a, 2), doubles(b, 2), values.data(), 0.5, &rank, &future));
    ok(inlay_wait(future));
    EXPECT_EQ(rank, 1);
    EXPECT_THAT(b, near({0, -2}));
    refused(inlay_gelsd(runtime, doubles(a, 2), doubles(b, 2), values.data(), -1, nullptr, nullptr),
            "rank is null");
    refused(inlay_svd(runtime, doubles(a, 2), nullptr, none, none, nullptr), "values");
}

TEST_F(CApi, SolvesAnIndefiniteSystemInEveryWay) {
    const Pair i(0, 1);
    for (const bool hermitian : {false, true}) {
        std::array<Pair, 4> entries{0, 2.0 * i, NAN, 0};
        std::array<Pair, 2> x{2, 0};
        const inlay_matrix matrix = inlay_view(INLAY_COMPLEX_DOUBLE, entries.data(), 2, 2, 2);
        const inlay_matrix side = inlay_view(INLAY_COMPLEX_DOUBLE, x.data(), 2, 1, 2);
        std::array<int64_t, 2> pivots{};
        int64_t info = -1;
        double rcond = 0;
        ok((hermitian ? inlay_hetrf : inlay_sytrf)(runtime, INLAY_LOWER, matrix, pivots.data(),
                                                   &info, nullptr));
        EXPECT_THAT(pivots, ElementsAre(-2, -2));
        ok((hermitian ? inlay_hetrs : inlay_sytrs)(runtime, INLAY_LOWER, matrix, pivots.data(),
                                                   side, nullptr));
        EXPECT_THAT(x, ElementsAre(0.0, hermitian ? i : -i));
        ok((hermitian ? inlay_hecon : inlay_sycon)(runtime, INLAY_LOWER, matrix, pivots.data(), 4,
                                                   &rcond, nullptr));
        EXPECT_NEAR(rcond, 0.5, 1e-14);
        // One 2 x 2 block is its own factor.
        ok((hermitian ? inlay_hesv : inlay_sysv)(runtime, INLAY_LOWER, matrix, side, nullptr, &info,
                                                 nullptr));
        EXPECT_THAT(x, ElementsAre(hermitian ? 0.5 : -0.5, 0.0));
        EXPECT_EQ(info, 0);
    }
}

TEST_F(CApi, UpdatesATriangle) {
    c = {9, 9, 9, 9};
    ok(inlay_syrk(runtime, INLAY_LOWER, one, doubles(a, 2), zero, doubles(c, 2), nullptr));
    EXPECT_THAT(c, ElementsAre(5, 11, 9, 25));
    const Pair x(1, 2);
    Pair y(1, 7);
    ok(inlay_herk(runtime, INLAY_UPPER, 2, inlay_view(INLAY_COMPLEX_DOUBLE, &x, 1, 1, 1), 1,
                  inlay_view(INLAY_COMPLEX_DOUBLE, &y, 1, 1, 1), nullptr));
    EXPECT_EQ(y, Pair(11, 0));
}

TEST_F(CApi, ConvertsAndMultipliesSixteenBitEntries) {
    for (const inlay_type type : {INLAY_HALF, INLAY_BFLOAT16}) {
        std::array<std::uint16_t, 4> bits{};
        std::array<float, 4> square{};
        const inlay_matrix narrow = inlay_view(type, bits.data(), 2, 2, 2);
        ok(inlay_copy(runtime, doubles(a, 2), narrow, nullptr));
        EXPECT_EQ(bits[0], type == INLAY_HALF ? 0x3c00 : 0x3f80);
        ok(inlay_gemm(runtime, one, narrow, narrow, zero,
                      inlay_view(INLAY_FLOAT, square.data(), 2, 2, 2), INLAY_TF32, nullptr));
        EXPECT_THAT(square, ElementsAre(7, 15, 10, 22));
    }
    EXPECT_THAT(notices, HasSubstr("TF32"));
}

TEST_F(CApi, ChainsCallsThroughFutures) {
    System system(12);
    std::vector<Index> pivots(12);
    Index info = -1;
    inlay_future* factored = nullptr;
    inlay_future* solved = nullptr;
    ok(inlay_getrf(runtime, doubles(system.a, 12), pivots.data(), &info, &factored));
    ok(inlay_getrs(runtime, INLAY_NO_OP, doubles(system.a, 12), pivots.data(),
                   doubles(system.b, 12), &solved));
    inlay_stop(std::exchange(runtime, nullptr));
    ok(inlay_wait(factored));
    ok(inlay_wait(solved));
    EXPECT_EQ(info, 0);
    EXPECT_TRUE(system.solved());
}

TEST_F(CApi, SolvesAndReportsSingularMatrices) {
    System system(12);
    Index info = -1;
    inlay_factorization* factors = nullptr;
    ok(inlay_factor(runtime, doubles(system.a, 12), &info, &factors));
    ok(inlay_solve(factors, INLAY_NO_OP, doubles(system.b, 12), nullptr));
    inlay_free_factorization(factors);
    EXPECT_TRUE(system.solved());

    Doubles ones(4, 1.0);
    ok(inlay_gesv(runtime, doubles(ones, 2), doubles(b, 2), nullptr, &info, nullptr));
    EXPECT_EQ(info, 2);
    ok(inlay_trsm(runtime, INLAY_LEFT, INLAY_LOWER, INLAY_UNIT, inlay_real(2), doubles(a, 2),
                  doubles(b, 2), nullptr));
    EXPECT_THAT(b, ElementsAre(10, -16, 12, -20));
}

TEST_F(CApi, FillsMovesAndMeasures) {
    double step = 10;
    const auto entry = [](Index row, Index col, void* by) {
        return inlay_real(double(row) + double(col) * *static_cast<double*>(by));
    };
    ok(inlay_fill(runtime, doubles(c, 2), entry, &step, nullptr));
    const Index pivot = 2;
    ok(inlay_laswp(runtime, doubles(c, 2), &pivot, 1, 0, 0, nullptr));
    EXPECT_THAT(c, ElementsAre(1, 0, 11, 10));
    double norm = 0;
    ok(inlay_norm(runtime, INLAY_INFINITY_NORM, doubles(c, 2), &norm, nullptr));
    EXPECT_EQ(norm, 12);

    ok(inlay_fill_uniform(runtime, doubles(c, 2), 1, 5, 6, nullptr));
    EXPECT_THAT(c, Each(DoubleNear(5.5, 0.5)));
    ok(inlay_fill_normal(runtime, doubles(c, 2), 1, -3, 1e-3, nullptr));
    EXPECT_THAT(c, Each(DoubleNear(-3, 0.01)));
    ok(inlay_expand(runtime, inlay_view(INLAY_DOUBLE, a.data(), 2, 1, 2), doubles(c, 2), nullptr));
    EXPECT_THAT(c, ElementsAre(1, 3, 1, 3));

    const inlay_block_cyclic alone{1, 1, 1, 1, INLAY_ROW_MAJOR, 0, 0};
    inlay_matrix spread = doubles(c, 2);
    spread.spread = &alone;
    ok(inlay_scatter(runtime, doubles(a, 2), 0, spread, nullptr));
    ok(inlay_gather(runtime, spread, 0, doubles(b, 2), nullptr));
    EXPECT_EQ(b, a);

    const std::array starts{0, 1, 2, 4};
    const std::array cols{0, 1, 0, 2};
    ok(inlay_slice(runtime, {INLAY_DOUBLE, 3, 3, 4, 4, starts.data(), cols.data(), a.data()}, 1, 1,
                   doubles(c, 2), nullptr));
    EXPECT_THAT(c, ElementsAre(3, 0, 0, 4));
}

TEST_F(CApi, BadArgumentsGetAStatusAndAText) {
    const inlay_matrix square = doubles(a, 2);
    const inlay_matrix out = doubles(b, 2);
    Index info = 0;
    inlay_runtime* second = runtime;
    refused(inlay_start(nullptr, &second), "another runtime");
    EXPECT_EQ(second, nullptr);
    refused(inlay_copy(nullptr, square, out, nullptr), "the runtime is null");
    refused(inlay_wait(nullptr), "the future is null");
    refused(inlay_getrf(runtime, out, nullptr, &info, nullptr), "pivots");
    refused(inlay_gesv(runtime, square, out, nullptr, nullptr, nullptr), "info is null");
    refused(inlay_gemm(runtime, one, square, doubles(a, 4), one, out, INLAY_EXACT, nullptr),
            "inner dimensions");
    refused(inlay_gemm(runtime, {1, 1}, square, square, one, out, INLAY_EXACT, nullptr),
            "imaginary");
    const auto as = [&](inlay_type type) { return inlay_view(type, b.data(), 1, 1, 1); };
    refused(inlay_gemm(runtime, one, square, square, one, as(INLAY_FLOAT), INLAY_EXACT, nullptr),
            "types");
    refused(inlay_copy(runtime, square, as(INLAY_COMPLEX_FLOAT), nullptr), "do not convert");
    refused(inlay_copy(runtime, square, as(inlay_type(7)), nullptr),
            "7 is not a value of inlay_type");
    refused(inlay_gesv(runtime, as(INLAY_HALF), out, nullptr, &info, nullptr), "16-bit");
    EXPECT_THAT(b, ElementsAre(5, 7, 6, 8));
    std::thread([] { EXPECT_STREQ(inlay_last_error(), ""); }).join();
}

}  // namespace
}  // namespace inlay::test
