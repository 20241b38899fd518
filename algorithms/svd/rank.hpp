#pragma once
// The rank that least squares goes by, where the caller names no threshold.

#include "algorithms/common/norm.hpp"
#include "algorithms/eigen/slabs.hpp"

namespace inlay {

/// How many of an upper triangle's columns all but lie in the span of those before them.
template <class T>
Index dependent_columns(Graph& graph, const TiledMatrix<T>& r, Index slab_width) {
    const TiledMatrix<T> alone = matrix_of_slabs<T>(graph, r.shape(), slab_width);
    Triangles<T>::copy_among_zeros(graph, Triangle::upper, Diagonal::non_unit, r, alone);
    const Column lengths = row_sums(graph, alone.transposed());
    const std::vector<T> diagonal = diagonal_of(graph, alone);
    const double small = std::sqrt(std::numeric_limits<Real<T>>::epsilon());
    Index count = 0;
    for (Index j = 0; j < r.cols(); ++j) count += std::abs(diagonal[j]) <= small * lengths[j];
    return count;
}

/// Of a matrix with these singular values, and this R. Rounding may lift a zero above epsilon. Such
/// values lie below a gap, which a polynomial fit does not have, and come with dependent columns,
/// which columns in unlike units are not.
template <class T>
Index rank_above_rounding(Graph& graph, const Column& values, const TiledMatrix<T>& r,
                          Index slab_width) {
    constexpr double gap = 100;
    constexpr double noise_factor = 6;  // measured: up to 3.9, on indicators and small integers
    const Index order = std::ssize(values);
    const double least = std::numeric_limits<Real<T>>::epsilon() * values.front();
    const double noise = noise_factor * (3 + std::sqrt(order)) * least;
    std::optional<Index> dependent;
    Index rank = 0;
    for (; rank < order && values[rank] > least; ++rank) {
        if (values[rank] > noise || rank == 0 || values[rank - 1] < gap * values[rank]) continue;
        if (!dependent) dependent = dependent_columns(graph, r, slab_width);
        if (order - rank <= *dependent) break;
    }
    return rank;
}

}  // namespace inlay
