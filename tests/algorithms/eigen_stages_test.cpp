// Each stage of the eigensolver by itself.

#include "algorithms/common/entrywise.hpp"
#include "algorithms/eigen/band.hpp"
#include "algorithms/eigen/divide_and_conquer.hpp"
#include "codelets/eigen/bulges.hpp"
#include "codelets/eigen/secular.hpp"
#include "tests/support/spectra.hpp"
#include "tests/support/spread.hpp"

namespace inlay::test {
namespace {

using codelets::band_width;
using codelets::BandKind;
using codelets::Vectors;

template <class T>
class GridStagesOf : public testing::Test {};
TYPED_TEST_SUITE(GridStagesOf, Scalars, );

/// In tiles of whole columns, round all the ranks.
template <class T>
TiledMatrix<T> in_slabs(const Dense<T>& a, Index width) {
    return spread(a, {width, ProcessGrid(1, world().size(), Layout::row_major), Axis::all_blocks,
                      Layout::column_major});
}

/// A Q = Q B, and Q is unitary.
template <class T>
void must_be_similar(const Dense<T>& a, const Dense<T>& q, const Dense<T>& b) {
    const double tolerance = 4 * double(a.rows()) * epsilon<T>;
    must(close(product(a, q), product(q, b), tolerance));
    must(close(product(q.under(Op::adjoint), q), identity<T>(a.rows()), tolerance));
}

/// Around the band's width, and twice that.
Index any_order_near_the_band() {
    return std::max<Index>(
        2, band_width * between(0, 2) + (either() ? between(-1, 2) : between(3, 30)));
}

TYPED_TEST(GridStagesOf, DenseToBand) {
    using T = TypeParam;
    for_a_few([] {
        const auto a = any_hermitian<T>(any_order_near_the_band());
        const Index n = a.rows();
        const auto lower = in_slabs(triangle_of(Triangle::lower, a), band_width * between(1, 2));
        const auto q = in_slabs(identity<T>(n), between(20, 90));
        const auto diagonals = in_slabs(Dense<T>(Shape{codelets::band_rows, n}), n);
        Graph graph(engine());
        const BandReduction<T> reduction(graph, lower, true);
        deposit(graph, reduction.band(), diagonals, diagonals.all_rows(), diagonals.all_cols());
        reduction.apply_q(q);
        graph.wait();
        const Dense<T> stored = gathered(diagonals);
        Dense<T> band(a.shape());
        stored.for_each([&](Index down, Index j) {
            if (down <= band_width && j + down < n) band(j + down, j) = stored(down, j);
            RC_ASSERT(stored(down, j) == T(0) || (down <= band_width && j + down < n));
        });
        must_be_similar(a, gathered(q), mirrored(Triangle::lower, true, band));
    });
}

TYPED_TEST(GridStagesOf, BandToTridiagonal) {
    using T = TypeParam;
    for_a_few([] {
        auto band = any_hermitian<T>(any_order_near_the_band());
        const Index n = band.rows();
        Dense<T> stored(Shape{codelets::band_rows, n});
        band.for_each([&](Index i, Index j) {
            if (std::abs(i - j) > band_width) band(i, j) = 0;
            if (i >= j && i - j <= band_width) stored(i - j, j) = band(i, j);
        });
        const auto diagonals = in_slabs(stored, n);
        const auto q = in_slabs(identity<T>(n), between(20, 90));
        Graph graph(engine());
        const BulgeChase<T> reduction(graph, BandKind::hermitian, diagonals.only_tile(), true);
        reduction.apply_p(q);
        graph.wait();
        const CondensedForm& t = reduction.matrix();
        must_be_similar(band, gathered(q),
                        tridiagonal_of<T>(
                            n, [&](Index i) { return t.diagonal[i]; },
                            [&](Index i) { return t.beside[i - 1]; }));
    });
}

// A few distinct entries, and couplings of any size, make every kind of deflation.
TYPED_TEST(GridStagesOf, DivideAndConquer) {
    using T = TypeParam;
    using R = Real<T>;
    for_a_few([] {
        const Index n = between(2, 70);
        const Index distinct = either() ? 2 : 1000;
        const Index weakest = either() ? 1 : 60;
        CondensedForm t;
        for (Index i = 0; i < n; ++i) {
            t.diagonal.push_back(R(double(between(0, distinct)) / double(distinct)));
            t.beside.push_back(
                i + 1 == n ? 0 : std::ldexp(between(-4, 4), -2 - int(between(0, weakest))));
        }
        const Index first = between(0, n - 1);
        const Range places{first, between(first + 1, n)};
        const auto z = in_slabs(Dense<T>(Shape{n, places.size()}), between(5, 40));
        Graph graph(engine());
        const DivideAndConquer solved(graph, t, {false, between(2, 20), epsilon<T> / 2, true});
        solved.form_vectors(Vectors::eigen, first, z);
        graph.wait();
        must(are_eigenpairs(tridiagonal_of<T>(
                                n, [&](Index i) { return t.diagonal[i]; },
                                [&](Index i) { return t.beside[i - 1]; }),
                            {solved.values().begin() + first, solved.values().end()}, gathered(z),
                            places));
    });
}

// A GPU bisects, and without one nothing else would run that for more than two poles.
TEST(Secular, BisectionFindsLapacksRoots) {
    using codelets::MergeTable;
    for_all([] {
        const Index n = between(3, 90);
        const Vectors vectors = either() ? Vectors::eigen : Vectors::right;
        Dense<double> table(Shape{n, MergeTable::columns});
        for (Index i = 0; i < n; ++i) {
            table(i, MergeTable::pole) =
                (i > 0 ? table(i - 1, MergeTable::pole) : 0) + std::ldexp(1, -int(between(4, 40)));
            table(i, MergeTable::weight) = std::ldexp(either() ? 1 : -1, -int(between(4, 80)));
            table(i, MergeTable::end) = double(n);
        }
        Dense<double> lapacks = table;
        codelets::Secular{vectors, codelets::SecularPass::roots, {0, n}, 0}.cpu(lapacks.block());
        for (Index i = 0; i < n; ++i) {
            codelets::SecularRow(table.block(), vectors, i).bisect();
            const double expected = MergeTable{lapacks.block(), vectors}.gap(i, i);
            const double found = MergeTable{table.block(), vectors}.gap(i, i);
            RC_ASSERT(std::abs(found / expected - 1) < 1e-9);
        }
    });
}

}  // namespace
}  // namespace inlay::test
