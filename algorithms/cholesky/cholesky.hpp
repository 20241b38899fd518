#pragma once

#include "algorithms/common/diagonal.hpp"
#include "algorithms/common/plan.hpp"
#include "codelets/cholesky/factor_cholesky.hpp"

namespace inlay {

/// A = L L^H in the lower triangle, as LAPACK's potrf. For the upper one, transpose A. Only floats
/// take `updates` below their own precision, and for FP16 the diagonal must be near 1. With no
/// `width`, a panel ends wherever the diagonal leaves a tile. Returns L's diagonal.
template <class T>
HostDiagonal<T> factor_cholesky(Graph& graph, const TiledMatrix<T>& a,
                                Updates updates = Updates::exact, PanelWidth width = {});

/// LAPACK's info, from that diagonal.
template <class T>
Index first_bad_minor(const std::vector<T>& diagonal) {
    return first_failing(diagonal, codelets::is_positive<T>);
}

/// B = inverse(A) B, from the factor in this triangle.
template <class T>
void solve_with_cholesky(Graph& graph, Triangle triangle, const TiledMatrix<T>& factor,
                         const TiledMatrix<T>& b);

/// Factors A in place, waits for that, and solves unless it is not positive definite. Returns
/// LAPACK's info.
template <class T>
Index solve_if_definite(Graph& graph, Triangle triangle, const TiledMatrix<T>& a,
                        const TiledMatrix<T>& b, PanelWidth width = {}) {
    const auto diagonal = factor_cholesky(graph, seen_as_lower(triangle, a), Updates::exact, width);
    const Index info = first_bad_minor(diagonal.wait(graph));
    if (info == 0) solve_with_cholesky(graph, triangle, a, b);
    return info;
}

}  // namespace inlay
