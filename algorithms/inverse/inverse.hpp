#pragma once

#include <span>

#include "runtime/graph/graph.hpp"

namespace inlay {

/// Each works in place, and takes a diagonal with no zero.
template <class T>
struct Inverse {
    static void of_triangle(Graph& graph, Triangle triangle, Diagonal diagonal,
                            const TiledMatrix<T>& a);
    /// The lower triangle of inverse(L L^H), from L. For the upper one, transpose.
    static void from_cholesky(Graph& graph, const TiledMatrix<T>& a);
    /// From getrf's factors. Its steps are `width` columns wide, and it copies one such panel.
    static void from_lu(Graph& graph, const TiledMatrix<T>& a, std::span<const Index> pivot_rows,
                        Index width);
};

}  // namespace inlay
