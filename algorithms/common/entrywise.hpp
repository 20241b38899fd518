#pragma once

#include "codelets/entrywise/fill_random.hpp"
#include "runtime/data/tiled_matrix.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

/// A = factor A. A factor of 0 writes zeros whatever A held.
template <class T>
void scale(Graph& graph, Compute<T> factor, const TiledMatrix<T>& a);

/// A = 2^exponent A, also where that factor is beyond the type's range.
template <class T>
void scale_by_power_of_two(Graph& graph, int exponent, const TiledMatrix<T>& a) {
    for (const int half : {exponent / 2, exponent - exponent / 2})
        scale(graph, std::ldexp(Real<T>(1), half), a);
}

template <class T>
void fill_with_nans(Graph& graph, const TiledMatrix<T>& a) {
    scale(graph, 0, a);
    scale(graph, std::numeric_limits<Real<T>>::quiet_NaN(), a);
}

/// B = diag(scales) A, for any two distributions or in place. B has A's type, or FP32's precision.
template <class From, class To>
void scale_rows(Graph& graph, const std::vector<double>& scales, const TiledMatrix<From>& a,
                const TiledMatrix<To>& b);

/// B = factor A, for any two distributions and types. An A of one row or column is repeated.
template <class From, class To>
void expand(Graph& graph, Wide<To> factor, const TiledMatrix<From>& a, const TiledMatrix<To>& b);

template <class T>
void conjugate_entries(Graph& graph, const TiledMatrix<T>& a);

template <class T>
void fill_random(Graph& graph, codelets::RandomField field, const TiledMatrix<T>& a);

}  // namespace inlay
