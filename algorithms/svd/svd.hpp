#pragma once

#include <span>

#include "algorithms/common/plan.hpp"

namespace inlay {

/// The singular value decomposition, and what is made from it. A is only read, and has any shape.
/// An output with no entries is not wanted. If A has a NaN or an infinity, all outputs are NaN.
/// Each waits for the values, which every rank gets, but not for the rest. `width` is the plan's.
template <class T>
struct SingularValueProblems {
    /// A = U diag(values) Vh, for as many of U's columns and Vh's rows as they have.
    static void decompose(Graph& graph, const TiledMatrix<T>& a, std::span<Real<T>> values,
                          const TiledMatrix<T>& u, const TiledMatrix<T>& vh, PanelWidth width);

    /// A = U P, or P U for a P on the left.
    static void polar(Graph& graph, Side side, const TiledMatrix<T>& a, const TiledMatrix<T>& u,
                      const TiledMatrix<T>& p, PanelWidth width);

    /// As LAPACK's gelsd, or with Vh its gelss. Returns the rank.
    static Index least_squares(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                               std::span<Real<T>> values, double rcond, const TiledMatrix<T>& vh,
                               PanelWidth width);
};

}  // namespace inlay
