#pragma once

#include "codelets/base/codelet.hpp"
#include "codelets/blas/syrk.hpp"
#include "codelets/blas/trsm.hpp"
#include "codelets/entrywise/copy.hpp"
#include "codelets/entrywise/triangle.hpp"

namespace inlay::codelets {

/// A = L L^H in the lower triangle. The first pivot that is not positive stays on the diagonal,
/// and what follows it is of no use.
template <class T>
struct FactorCholesky {
    static constexpr const char* name = "factor_cholesky";

    [[nodiscard]] Cost cost(Shape a) const {
        return cost_of<T>(a.entries() * double(a.rows) / 3, a.entries(), 0.4, double(a.rows) / 5);
    }
    void cpu(Block<T> a) const;
    void cuda(gpu::Stream& stream, Block<T> a) const;
};

/// Whether an entry of the factor's diagonal is the root of a positive pivot.
template <class T>
bool is_positive(T entry) {
    return std::real(entry) > 0;
}

/// Halves the square until `factor_leaf` can take it.
template <class T, class Runner, class Leaf>
void cholesky_by_halves(const Runner& run, Index leaf, Block<T> a, const Leaf& factor_leaf) {
    if (a.rows <= leaf) return factor_leaf(a);
    const Index half = round_up(a.rows / 2, leaf);
    const Index rest = a.rows - half;
    const Block<T> top = a.sub(0, 0, half, half);
    const Block<T> below = a.sub(half, 0, rest, half);
    const Block<T> corner = a.sub(half, half, rest, rest);
    auto conjugate = Copy<T>::all_of({rest, half});
    conjugate.conjugate = true;

    cholesky_by_halves(run, leaf, top, factor_leaf);
    if (is_complex<T>) run(conjugate, below, below);
    run(Trsm<T>{Triangle::lower, Diagonal::non_unit}, top, below.transposed());
    if (is_complex<T>) run(conjugate, below, below);
    run(Syrk<T>{Triangle::lower, -1, 1, is_complex<T>}, below, corner);
    cholesky_by_halves(run, leaf, corner, factor_leaf);
}

template <class T>
void calibrate_factor_cholesky(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        time(AddTriangle<T>{Triangle::lower, OnDiagonal::ones}, read(on.triangle),
             readwrite(on.square));
        time(FactorCholesky<T>{}, readwrite(on.square));
    }
}

}  // namespace inlay::codelets
