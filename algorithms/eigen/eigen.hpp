#pragma once

#include <span>

#include "algorithms/common/plan.hpp"

namespace inlay {

/// What is asked of an eigensolver, and where the results go.
template <class T>
struct EigenRequest {
    Spectrum spectrum;
    std::span<Real<T>> values;  ///< Each rank's own.
    TiledMatrix<T> vectors;     ///< With no columns, none are found. It may be the matrix itself.
    PanelWidth width;           ///< The plan's.

    /// The columns that get vectors, where so many values are found.
    [[nodiscard]] TiledMatrix<T> vectors_for(Index found) const {
        return vectors.col_range({0, std::min(found, vectors.cols())});
    }
};

/// For a Hermitian A, of which this triangle is read. It waits for the values, but not the vectors.
template <class T>
EigenStatus solve_standard(Graph& graph, Triangle triangle, const TiledMatrix<T>& a,
                           const EigenRequest<T>& request);

}  // namespace inlay
