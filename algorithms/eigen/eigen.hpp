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
};

/// For a Hermitian A, of which this triangle is read. Returns how many eigenvalues it has found. It
/// waits for them, but not for the vectors.
template <class T>
Index solve_standard(Graph& graph, Triangle triangle, const TiledMatrix<T>& a,
                     const EigenRequest<T>& request);

}  // namespace inlay
