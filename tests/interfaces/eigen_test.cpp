// The eigensolvers, by their residuals and the orthogonality of their vectors.

#include <sys/mman.h>

#include <numbers>

#include "tests/support/spectra.hpp"

namespace inlay::test {
namespace {

template <class T>
class GridEigenOf : public testing::Test {};
TYPED_TEST_SUITE(GridEigenOf, Scalars, );

/// Some eigenvalues, and the two ways to ask for them.
template <class R>
std::pair<Spectrum, Range> any_spectrum(const std::vector<R>& all) {
    const Index n = std::ssize(all);
    const Index first = between(0, n);
    const Range places{first, between(first, n)};
    const auto before = [&](Index i) {
        return i == 0 ? -HUGE_VAL : i == n ? HUGE_VAL : (double(all[i - 1]) + all[i]) / 2;
    };
    if (either()) return {Spectrum{}, {0, n}};
    if (places.empty() || either()) return {Spectrum::indices(places), places};
    return {Spectrum::interval(before(places.begin), before(places.end)), places};
}

TYPED_TEST(GridEigenOf, AnyPartOfTheSpectrumFromEitherTriangle) {
    using T = TypeParam;
    for_a_few([] {
        const bool distributed = draw_setting();
        const Triangle triangle = any_triangle();
        const auto a = any_hermitian<T>(between(0, 3) == 0 ? between(66, 140) : between(0, 40));
        const Index n = a.rows();
        auto copy = a;
        const auto [spectrum, places] = any_spectrum(oracle::Reference<T>::heev(copy.block()));
        const bool vectors = between(0, 3) > 0;
        const bool apart = either();
        Placed stored(triangle_of(triangle, a, T(not_a_number)), distributed);
        Placed z(Dense<T>({n, vectors ? places.size() + between(0, 1) : 0}, T(7)), distributed);
        std::vector<Real<T>> values(n);
        const EigenStatus status =
            apart ? async::heevx(runtime(), triangle, stored.matrix(), values, z.matrix(), spectrum)
                        .get()
                  : heev(runtime(), Job(vectors), triangle, stored.matrix(), values, spectrum);
        RC_ASSERT(status.info == 0);
        RC_ASSERT(status.found == places.size());
        if (apart || !vectors)
            must(close(triangle_among_nans(triangle, stored.result()), triangle_of(triangle, a)));
        const Dense<T> found = apart || !vectors ? z.result() : stored.result();
        must(are_eigenpairs(a, values, found, places));
        if (apart && found.cols() > places.size() && n > 0)
            RC_ASSERT(found(0, places.size()) == T(7));
    });
}

TYPED_TEST(GridEigenOf, ThePencilsAndTheirStandardForms) {
    using T = TypeParam;
    using Reference = oracle::Reference<T>;
    for_a_few([] {
        const bool distributed = draw_setting();
        const Triangle triangle = any_triangle();
        const char uplo = "LU"[int(triangle)];
        const auto pencil = Pencil(between(0, 2));
        const auto a = any_hermitian<T>(between(0, 40));
        const Index n = a.rows();
        const auto b = any_definite<T>(n);
        auto factor = triangle_of(triangle, b);
        Reference::potrf(uplo, factor.block());
        auto standard = triangle_of(triangle, a);
        Reference::hegst(int(pencil) + 1, uplo, standard.block(), factor.block());
        const auto placed = [&](const Dense<T>& whole) {
            return Placed(triangle_of(triangle, whole, T(not_a_number)), distributed);
        };
        const double tolerance = 100 * double(n) * epsilon<T>;

        Placed reduced = placed(a);
        hegst(runtime(), pencil, triangle, reduced.matrix(), placed(factor).matrix());
        must(close(triangle_among_nans(triangle, reduced.result()), standard, tolerance));

        standard = mirrored(triangle, true, standard);
        auto copy = standard;
        const auto [spectrum, places] = any_spectrum(Reference::heev(copy.block()));
        Placed of_a = placed(a);
        Placed of_b = placed(b);
        Placed z(Dense<T>(Shape{n, places.size()}), distributed);
        std::vector<Real<T>> values(n);
        const bool apart = either();
        const EigenStatus status = apart ? hegvx(runtime(), pencil, triangle, of_a.matrix(),
                                                 of_b.matrix(), values, z.matrix(), spectrum)
                                         : hegv(runtime(), pencil, Job::vectors, triangle,
                                                of_a.matrix(), of_b.matrix(), values, spectrum);
        RC_ASSERT(status.info == 0);
        RC_ASSERT(status.found == places.size());
        must(close(triangle_among_nans(triangle, of_b.result()), factor, tolerance));
        must(are_eigenpairs(standard, values, Dense<T>(), places));
        const auto x = top_left(apart ? z.result() : of_a.result(), {n, places.size()});
        auto scaled = x;
        scaled.for_each([&](Index i, Index j) { scaled(i, j) *= values[j]; });
        must(pencil == Pencil::ax_bx ? close(product(a, x), product(b, scaled), tolerance)
             : pencil == Pencil::abx ? close(product(a, product(b, x)), scaled, tolerance)
                                     : close(product(b, product(a, x)), scaled, tolerance));
        auto weighted = pencil == Pencil::bax ? x : product(b, x);
        if (pencil == Pencil::bax) Reference::potrs(uplo, factor.block(), weighted.block());
        must(close(product(x.under(Op::adjoint), weighted), identity<T>(x.cols()), tolerance));
    });
}

/// In stages, whatever its order. The middle third of the spectrum cuts the clusters.
template <class T>
void expect_hard_matrices_solved(Index n, Index block) {
    for (bool all = false; const auto& [name, a] : hard_hermitians<T>(n)) {
        const Range places = (all = !all) ? Range{0, n} : Range{n / 3 - 5, 2 * n / 3 + 5};
        auto placed = Placed<T>::in_blocks(a, block);
        std::vector<Real<T>> values(n);
        heev(runtime(), Job::vectors, Triangle::lower, placed.matrix(), values,
             Spectrum::indices(places));
        EXPECT_TRUE(are_eigenpairs(a, values, placed.result(), places)) << name;
    }
}

TYPED_TEST(GridEigenOf, HardMatrices) {
    expect_hard_matrices_solved<TypeParam>(std::is_same_v<TypeParam, double> ? 135 : 75, 32);
}

class GpuEigen : public NeedsGpu {};

TEST_F(GpuEigen, LargerHardMatrices) {
    expect_hard_matrices_solved<double>(420, 256);
    expect_hard_matrices_solved<std::complex<float>>(270, 128);
}

TEST(GridEigenBeyondGpu, TheMatrixAndItsCopyAreEachAsLargeAsTheGpus) {
    EngineOptions options = engine_options();
    if (options.resources.gpus == 0) GTEST_SKIP() << "there is no GPU worker";
    stop_engine();
    options.resources.gpu_memory = 3 << 20;
    const Runtime capped(detail::Session::start(options, world(), 64));
    constexpr Index n = 620;
    const auto a = mirrored(Triangle::lower, true, Dense<double>::random({n, n}, 1));
    Dense<double> z = a;
    std::vector<double> values(n);
    heev(capped, Job::vectors, Triangle::upper, view(z.block().data, n, n, z.block().ld), values,
         Spectrum::indices({0, n / 2}));
    const EigenErrors errors = errors_of_pairs(a, values, top_left(z, {n, n / 2}));
    EXPECT_LT(errors.residual, n);
    EXPECT_LT(errors.orthogonality, n);
}

// The matrix is only mapped, so a read of it would crash.
TEST(Eigen, TooLittleMemoryIsRefusedBeforeAnythingIsRead) {
    constexpr Index n = 1'000'000;
    constexpr std::size_t bytes = n * n * sizeof(double);
    void* const data =
        mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED)
        GTEST_SKIP() << "there is too little address space";  // NOLINT(performance-no-int-to-ptr)
    std::vector<double> values(n);
    use_tiles({});
    EXPECT_THAT(
        [&] {
            heev(runtime(), Job::vectors, Triangle::lower,
                 view(static_cast<double*>(data), n, n, n), values);
        },
        throws_saying("there is no room"));
    munmap(data, bytes);
}

std::vector<double> values_of(const Dense<double>& a, Index block, Spectrum spectrum = {}) {
    auto placed = Placed<double>::in_blocks(a, block);
    std::vector<double> values(a.rows());
    values.resize(
        heev(runtime(), Job::vectors, Triangle::lower, placed.matrix(), values, spectrum).found);
    if (!values.empty()) {
        EXPECT_EQ(std::isnan(placed.result()(0, 0)), std::isnan(values[0]));
    }
    return values;
}

TEST(GridEigen, CasesThatOtherLibrariesGotWrong) {
    for (const Index block : {1, 64}) {
        for (const double bad : {HUGE_VAL, not_a_number}) {
            Dense<double> ones({3, 3}, 1);
            ones(1, 0) = bad;
            for (const Spectrum& spectrum : {Spectrum{}, Spectrum::interval(0, 1)})
                EXPECT_THAT(values_of(ones, block, spectrum),
                            testing::AllOf(testing::SizeIs(3), testing::Each(testing::IsNan())));
        }
        const Dense<double> four{{1, 0, 0, 0},
                                 {0, 0.8100000000000003, 0, 0},
                                 {0, 0.1800000000000002, 0.04000000000000007, 0},
                                 {-0.3999999999999999, 0, 0, 0.15999999999999992}};
        EXPECT_THAT(values_of(four, block, Spectrum::indices({3, 4})),
                    testing::ElementsAre(testing::DoubleNear(1.16, 1e-15)));
    }
    constexpr Index n = 300;
    const auto found =
        values_of(tridiagonal_of<double>(
                      n, [](Index) { return 0x1p-59; }, [](Index) { return -0x1p-60; }),
                  128);
    for (Index k = 0; k < n; ++k)
        EXPECT_NEAR(found[k] * 0x1p60, 2 - 2 * std::cos(double(k + 1) * std::numbers::pi / (n + 1)),
                    1e-14);
}

TEST(GridEigen, AnIntervalIsOpenBelowAndSubnormalsKeepTheirDigits) {
    const auto diagonal = tridiagonal_of<double>(
        5, [](Index i) { return i; }, [](Index) { return 0; });
    for (const Index block : {1, 64}) {
        EXPECT_THAT(values_of(diagonal, block, Spectrum::interval(1, 3)),
                    testing::ElementsAre(2, 3));
        EXPECT_THAT(values_of(diagonal, block, Spectrum::interval(4, 9)), testing::IsEmpty());
        EXPECT_THAT(values_of(Dense<double>({2, 2}, -0x1.8p1023), block,
                              Spectrum::interval(-HUGE_VAL, -1e300)),
                    testing::ElementsAre(-HUGE_VAL));
        EXPECT_THAT(values_of(Dense<double>({2, 2}, 0x1p-1070), block),
                    testing::ElementsAre(0, 0x1p-1069));
    }
}

TEST(GridEigen, BadArgumentsAreNamedAndAnIndefiniteBGivesLapacksInfo) {
    auto indefinite = identity<double>(4);
    indefinite(2, 2) = -1;
    auto a = Placed<double>::in_blocks(identity<double>(4), 2);
    auto b = Placed<double>::in_blocks(indefinite, 2);
    auto z = Placed<double>::in_blocks(Dense<double>(Shape{4, 2}), 2);
    std::vector<double> values(4);
    const auto asking = [&](Spectrum spectrum) {
        return [&, spectrum] {
            heevx(runtime(), Triangle::lower, a.matrix(), values, z.matrix(), spectrum);
        };
    };
    EXPECT_THAT(asking({}), throws_saying("4 eigenvectors are wanted"));
    EXPECT_THAT(asking(Spectrum::indices({3, 5})), throws_saying("no eigenvalues [3, 5)"));
    EXPECT_THAT(asking(Spectrum::interval(1, not_a_number)), throws_saying("is no interval"));
    const EigenStatus cut_short =
        heevx(runtime(), Triangle::lower, a.matrix(), values, z.matrix(), Spectrum::interval(0, 1));
    EXPECT_EQ(cut_short.found, 4);
    EXPECT_EQ(cut_short.info, 2);
    EXPECT_TRUE(are_eigenpairs(identity<double>(4), values, z.result(), {0, 2}));
    EXPECT_THAT([&] { heev(runtime(), Job::values, Triangle::lower, a.matrix(), {}); },
                throws_saying("must be 4 entries of values"));
    EXPECT_THAT([&] { heev(runtime(), Job::values, Triangle::lower, z.matrix(), values); },
                throws_saying("must be square"));
    EXPECT_EQ(hegv(runtime(), Pencil::ax_bx, Job::vectors, Triangle::upper, a.matrix(), b.matrix(),
                   values)
                  .info,
              4 + 3);
    indefinite(2, 2) = HUGE_VAL;
    auto infinite = Placed<double>::in_blocks(indefinite, 2);
    EXPECT_EQ(hegv(runtime(), Pencil::ax_bx, Job::values, Triangle::lower, a.matrix(),
                   infinite.matrix(), values)
                  .info,
              4 + 3);
    EXPECT_TRUE(close(a.result(), identity<double>(4)));
}

}  // namespace
}  // namespace inlay::test
