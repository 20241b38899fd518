#pragma once

// Each of these waits for its result, gives it on every rank, and is collective.

#include <optional>

#include "algorithms/common/host_columns.hpp"
#include "algorithms/common/triangles.hpp"

namespace inlay {

/// NaN if any entry is.
template <class T>
double norm(Graph& graph, Norm kind, const TiledMatrix<T>& a);

/// Each row's 1-norm.
template <class T>
std::vector<double> row_sums(Graph& graph, const TiledMatrix<T>& a);

/// |A| W, where |A| has the moduli of A's entries. With a triangle, A is Hermitian, and only that
/// is read.
template <class T>
ColumnsOf<double> weighted_row_sums(Graph& graph, const TiledMatrix<T>& a,
                                    std::optional<Triangle> hermitian,
                                    const ColumnsOf<double>& weights);

/// Gives its argument each of the plain matrices that make up a larger one, whose rest is zeros.
template <class T>
using PartsOf = std::function<void(const typename Triangles<T>::VisitPart&)>;

/// The same for a matrix of so many rows that is given in parts.
template <class T>
ColumnsOf<double> weighted_row_sums_of_parts(Graph& graph, Index height, const PartsOf<T>& parts,
                                             const ColumnsOf<double>& weights);

/// The largest magnitude of any real or imaginary part, where a NaN counts as infinite.
template <class T>
double largest_part(Graph& graph, const TiledMatrix<T>& a);

}  // namespace inlay
