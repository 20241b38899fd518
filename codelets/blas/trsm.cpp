#include "codelets/blas/trsm.hpp"

#include "codelets/base/division.hpp"
#include "codelets/vendor/blas.hpp"
#include "runtime/base/crew.hpp"

namespace inlay::codelets {
namespace {

constexpr Index trsm_leaf = 64;  // OpenBLAS's TRSM kernels reach about half of its GEMM rate

/// Optimised libraries multiply by the diagonal's reciprocals, whatever their size.
template <class T>
bool has_reciprocals(Block<const T> a) {
    for (Index i = 0; i < a.rows; ++i) {
        const Real<T> size = std::abs(a(i, i));
        if (!has_reciprocal(size) && !std::isnan(size)) return false;
    }
    return true;
}

template <class T>
void substitute_by_division(Triangle triangle, Block<const T> a, Block<T> b) {
    const auto at = [&](Index step) {
        return triangle == Triangle::lower ? step : a.rows - 1 - step;
    };
    for (Index col = 0; col < b.cols; ++col) {
        for (Index step = 0; step < a.rows; ++step) {
            const T x = b(at(step), col) = quotient(b(at(step), col), a(at(step), at(step)));
            for (Index later = step + 1; later < a.rows; ++later) {
                b(at(later), col) -= a(at(later), at(step)) * x;
            }
        }
    }
}

}  // namespace

template <class T>
void Trsm<T>::cpu(Block<const T> a, Block<T> b) const {
    const auto solve = [this](Block<const T> small, Block<T> rhs) {
        if (diagonal == Diagonal::unit || has_reciprocals(small)) {
            blas::trsm(triangle, diagonal, small, rhs);
        } else {
            substitute_by_division(triangle, small, rhs);
        }
    };
    const auto subtract = [](Block<const T> off, Block<const T> x, Block<T> rhs) {
        blas::gemm(T(-1), off, x, T(1), rhs);
    };
    Crew::divide(b.cols, [&](int /*part*/, Range cols) {
        solve_by_halves(triangle, trsm_leaf, a, b.sub(0, cols.begin, b.rows, cols.size()), solve,
                        subtract);
    });
}

INLAY_INSTANTIATE(Trsm);

}  // namespace inlay::codelets
