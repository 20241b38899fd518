#include <sys/mman.h>

#include "tests/support/algebra.hpp"
#include "tests/support/spies.hpp"

namespace inlay::test {
namespace {

template <class T>
class GridCholeskyOf : public testing::Test {};
TYPED_TEST_SUITE(GridCholeskyOf, Scalars, );

TYPED_TEST(GridCholeskyOf, HasLapacksFactorAndLeavesTheOtherTriangle) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const Index n = any_order();
        const Triangle triangle = any_triangle();
        const auto a = any_definite<T>(n);
        const auto x = any_dense<T>({n, between(0, 4)});
        Placed factor(triangle_of(triangle, a, T(not_a_number)), distributed);
        Placed b(product(a, x), distributed);
        if (either()) {
            RC_ASSERT(posv(runtime(), triangle, factor.matrix(), b.matrix()).info == 0);
        } else {
            auto factored = async::potrf(runtime(), triangle, factor.matrix());
            auto solved = async::potrs(runtime(), triangle, factor.matrix(), b.matrix());
            RC_ASSERT(factored.get().info == 0);
            solved.get();
        }
        auto expected = triangle_of(triangle, a);
        oracle::Reference<T>::potrf("LU"[int(triangle)], expected.block());
        must(close(triangle_among_nans(triangle, factor.result()), expected, 20 * epsilon<T>));
        must(close(b.result(), x, 40 * epsilon<T>));
    });
}

TYPED_TEST(GridCholeskyOf, ABadMinorGivesLapacksInfoAndLeavesB) {
    using T = TypeParam;
    for_all([] {
        const bool distributed = draw_setting();
        const Index n = 1 + any_order();
        const Index bad = between(0, n - 1);
        auto a = any_definite<T>(n);
        a(bad, bad) = Real<T>(std::array{-1.0, 0.0, not_a_number}[between(0, 2)]);
        const auto given = any_dense<T>({n, 1});
        Placed factor(a, distributed);
        Placed b(given, distributed);
        RC_ASSERT(posv(runtime(), any_triangle(), factor.matrix(), b.matrix()).info == bad + 1);
        must(close(b.result(), given));
    });
}

TEST(GridCholesky, CountsInfoInTheWholeMatrix) {
    for (const double bad : {not_a_number, -1.0}) {
        auto a = identity<double>(10);
        a(6, 6) = bad;
        EXPECT_EQ(potrf(runtime(), Triangle::lower, Placed<double>::in_blocks(a, 4).matrix()).info,
                  7);
    }
    using T = std::complex<double>;
    EXPECT_EQ(
        potrf(runtime(), Triangle::upper, Placed<T>::in_blocks(Dense<T>({1, 1}, T(-4)), 4).matrix())
            .info,
        1);
}

TEST(GridCholesky, IsAsAccurateAsLapackNearSingularity) {
    using Reference = oracle::Reference<double>;
    const auto root = with_condition<double>({150, 150}, std::sqrt(1e15));
    auto a = product(root.under(Op::transpose), root);
    a.for_each([&](Index i, Index j) { a(i, j) *= std::ldexp(1.0, int(i % 9 + j % 9) * 40); });
    // In doubles, the residual would repeat LAPACK's own roundings, and hide them.
    const auto backward_error = [&](const Dense<double>& lower) {
        double squares = 0;
        a.for_each([&](Index i, Index j) {
            if (i < j) return;
            long double residual = a(i, j);
            for (Index k = 0; k <= j; ++k)
                residual -= static_cast<long double>(lower(i, k)) * lower(j, k);
            squares += std::pow(double(residual) / std::sqrt(a(i, i)) / std::sqrt(a(j, j)), 2);
        });
        return std::sqrt(squares);
    };
    auto lapacks = a;
    ASSERT_EQ(Reference::potrf('L', lapacks.block()), 0);
    for (const Index block : {16, 150}) {
        auto placed = Placed<double>::in_blocks(a, block);
        ASSERT_EQ(potrf(runtime(), Triangle::lower, placed.matrix()).info, 0);
        EXPECT_LT(backward_error(placed.result()), 10 * backward_error(lapacks));
    }
}

TEST(GridCholesky, TheColumnBlockIsThePanelHoweverShortTheRowBlock) {
    constexpr Index n = 256;
    const int rows = world().size() % 2 == 0 ? 2 : 1;
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
        const auto tasks_and_messages = [&](Index row_block) {
            const auto a =
                distributed<double>(runtime(), n, n, {row_block, 32, rows, world().size() / rows});
            fill(runtime(), a, [](Index i, Index j) { return double(std::min(i, j) + 1); });
            const auto count = [] { return double(spies::tasks + spies::messages_sent); };
            const double before = count();
            EXPECT_EQ(potrf(runtime(), triangle, a).info, 0);
            return world().max(count() - before);
        };
        // Each row of a square on the diagonal is stored by itself.
        EXPECT_LT(tasks_and_messages(1), 4 * tasks_and_messages(32) + 3 * n);
    }
}

// Each column is two pages, and the first page of the later ones is wholly above the diagonal.
TEST(GridCholesky, DoesNotWriteTheOtherTriangleEvenWithItsOwnValues) {
    const Index half = sysconf(_SC_PAGESIZE) / Index(sizeof(double));
    const Index n = 2 * half;
    const auto bytes = std::size_t(n * n) * sizeof(double);
    auto* const a = static_cast<double*>(
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    for (Index j = 0; j < n; ++j) a[j * n + j] = 4;
    for (Index j = half; j < n; ++j)
        ASSERT_EQ(mprotect(a + j * n, half * sizeof(double), PROT_READ), 0);
    use_tiles({});
    runtime().session()->least_staged_bytes = HUGE_VAL;
    EXPECT_EQ(potrf(runtime(), Triangle::lower, view(a, n, n, n)).info, 0);
    EXPECT_EQ(a[n * n - 1], 2);
    munmap(a, bytes);
}

}  // namespace
}  // namespace inlay::test
