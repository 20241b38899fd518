#include "codelets/eigen/leaves.hpp"

#include "codelets/entrywise/scale.hpp"
#include "codelets/vendor/lapack.hpp"
#include "runtime/base/crew.hpp"

namespace inlay::codelets {
namespace {

/// The leaf's rows of the tile have its diagonal, and zeros elsewhere.
int solve_tridiagonal_leaf(Block<double> own, double* beside) {
    const Index n = own.rows;
    std::vector<double> entries(n * n);
    const Block<double> q{entries.data(), n, n, n};
    const int info = lapack::stedc(&own(0, SolveLeaves::value), beside, q);
    for (Index j = 0; j < n; ++j) {
        own(j, SolveLeaves::first) = q(0, j);
        own(j, SolveLeaves::last) = q(n - 1, j);
        if (own.cols > SolveLeaves::vectors)
            std::copy_n(&q(0, j), n, &own(0, SolveLeaves::vectors + j));
    }
    return info;
}

/// Likewise. LAPACK rotates the identity, or for the values alone only its first and last column.
int solve_bidiagonal_leaf(Block<double> own, double* beside, bool has_last_row) {
    const Index n = own.rows;
    const Index widest = (own.cols - SolveLeaves::vectors) / 2;
    const Index kept = widest > 0 ? n : 0;
    const Block<double> v = own.sub(0, SolveLeaves::vectors, kept, kept);
    const Block<double> u = own.sub(0, SolveLeaves::vectors + widest, kept, kept);
    std::vector<double> entries(n * (2 + kept));
    const Block<double> vt{entries.data(), n, 2 + kept, n};
    vt(0, 0) = vt(n - 1, 1) = 1;
    for (Index i = 0; i < kept; ++i) u(i, i) = vt(i, 2 + i) = 1;
    if (!has_last_row) own(n - 1, SolveLeaves::value) = 0;
    const int info =
        lapack::lasdq(has_last_row ? n : n - 1, &own(0, SolveLeaves::value), beside, u, vt);
    for (Index j = 0; j < n; ++j) {
        own(j, SolveLeaves::first) = vt(j, 0);
        own(j, SolveLeaves::last) = vt(j, 1);
    }
    v.for_each([&](Index i, Index j) { v(i, j) = vt(j, 2 + i); });
    return info;
}

}  // namespace

void SolveLeaves::cpu(Block<double> found) const {
    Crew::divide(found.rows, [&](int /*part*/, Range rows) {
        Scale<double>{0}.cpu(found.row_range(rows.begin, rows.size()));
    });
    std::atomic<std::size_t> next = 0;
    Crew::divide(found.rows, [&](int /*part*/, Range /*rows*/) {
        for (std::size_t number = 0; (number = next++) < leaves.size();) {
            const Range leaf = leaves[number];
            const Block<double> own = found.row_range(leaf.begin, leaf.size());
            std::vector<double> lost(beside.begin() + leaf.begin, beside.begin() + leaf.end);
            std::copy_n(&diagonal[leaf.begin], leaf.size(), &own(0, value));
            const int info = bidiagonal
                                 ? solve_bidiagonal_leaf(own, lost.data(), leaf.end == found.rows)
                                 : solve_tridiagonal_leaf(own, lost.data());
            if (info != 0) throw std::runtime_error("LAPACK did not converge on a small block");
        }
    });
}

template <class R>
void ApplyLeaves<R>::cpu(Block<const R> vectors, Block<const R> x, Block<R> z) const {
    multiply(OnCore{}, vectors, x, z);
}

template struct ApplyLeaves<float>;
template struct ApplyLeaves<double>;

}  // namespace inlay::codelets
