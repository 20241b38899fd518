#pragma once
// QR of a panel in FactorQr's form, by halves.

#include <limits>

#include "codelets/base/runner.hpp"
#include "codelets/blas/gemm.hpp"
#include "codelets/entrywise/copy.hpp"
#include "codelets/entrywise/scale.hpp"
#include "codelets/qr/inner_products.hpp"

namespace inlay::codelets {

/// Halves the panel until `factor_leaf` takes it, which it says by returning true. R and T start
/// as zeros. Unless it `needs_t`, only T's diagonal is of use.
template <class T, class Runner, class Leaf>
void qr_by_halves(const Runner& run, Index unit, Block<T> v, Block<T> r, Block<T> t, bool needs_t,
                  const Leaf& factor_leaf) {
    if (v.cols <= unit && factor_leaf(needs_t, v, r, t)) return;
    const Index left = v.cols > unit ? round_up(v.cols / 2, unit) : v.cols / 2;
    const Index right = v.cols - left;
    const Block<T> v1 = v.sub(0, 0, v.rows, left);
    const Block<T> a2 = v.sub(0, left, v.rows, right);
    const Block<T> v2 = a2.row_range(left, v.rows - left);
    const Block<T> r12 = r.sub(0, left, left, right);
    const Block<T> t11 = t.sub(0, 0, left, left);
    const Block<T> t12 = t.sub(0, left, left, right);
    const Block<T> t22 = t.sub(left, left, right, right);

    qr_by_halves(run, unit, v1, r.sub(0, 0, left, left), t11, true, factor_leaf);
    // The left half's reflectors go onto the right half, with R12 and T12 as workspace.
    run(InnerProducts<T>{}, v1, a2, r12);
    run(Gemm<T>{{1, 0, is_complex<T>}}, t11.transposed(), r12, t12);
    run(Gemm<T>{{-1, 1}}, v1, t12, a2);
    run(Copy<T>::all_of({left, right}), a2.row_range(0, left), r12);
    qr_by_halves(run, unit, v2, r.sub(left, left, right, right), t22, needs_t, factor_leaf);
    // T12 = -T11 V1^H V2 T22, with V12 as workspace until it gets its zeros.
    const Block<T> v12 = a2.row_range(0, left);
    if (needs_t) {
        run(InnerProducts<T>{-1}, v1.row_range(left, v2.rows), v2, t12);
        run(Gemm<T>{{1, 0}}, t12, t22, v12);
        run(Gemm<T>{{1, 0}}, t11, v12, t12);
    }
    run(Scale<T>{0}, v12);
}

/// On a core, with one reflector for each column in turn. It suits a short panel.
template <class T>
void householder_qr(Block<T> v, Block<T> r, Block<T> t);

/// Below this, a norm has too few digits, or its reciprocal overflows.
template <class T>
constexpr Real<T> least_safe_norm =
    std::numeric_limits<Real<T>>::min() / std::numeric_limits<Real<T>>::epsilon();

}  // namespace inlay::codelets
