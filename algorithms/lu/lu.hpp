#pragma once

#include <span>

#include "algorithms/common/plan.hpp"
#include "algorithms/lu/row_pivots.hpp"
#include "runtime/data/tiled_matrix.hpp"

namespace inlay {

/// P A = L U with partial pivoting, in place, as LAPACK's getrf. Each of A's column blocks is a
/// panel. Only floats take `updates` below their own precision, and for FP16 the 1-norms of their
/// columns must be near 1. The tasks fill `pivots`, unless it is empty.
template <class T>
HostValue<RowPivots> factor_lu(Graph& graph, const TiledMatrix<T>& a,
                               Updates updates = Updates::exact, std::span<Index> pivots = {},
                               Pivoting pivoting = Pivoting::partial);

/// Gaussian elimination of [A | B], as HPL does it: A's upper triangle becomes U and B becomes
/// inverse(L) P B, while L itself is not kept. B has A's row distribution and grid.
template <class T>
HostValue<RowPivots> eliminate(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b);

/// Block-cyclic tiles that LU can work in.
Distribution lu_distribution(Shape shape, Index width, const ProcessGrid& grid);

}  // namespace inlay
