#pragma once

// Each of these waits for its result, gives it on every rank, and is collective.

#include <optional>

#include "algorithms/common/entrywise.hpp"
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

/// By how much a magnitude's binary exponent lies outside [-harmless, harmless].
inline int excess_exponent(double magnitude, int harmless) {
    if (magnitude == 0 || std::isinf(magnitude)) return 0;
    const int exponent = std::ilogb(magnitude);
    return exponent - std::clamp(exponent, -harmless, harmless);
}

/// Within it, QR needs no scaling: sums of entries do not overflow, nor do their errors underflow.
template <class T>
constexpr int safe_exponent =
    std::numeric_limits<Real<T>>::max_exponent - 1 - std::numeric_limits<Real<T>>::digits;
/// Within it, a matrix counts as having a norm near 1.
constexpr int exponent_near_one = 16;

/// Divides A by the power of two that brings its largest entry's exponent within those bounds, and
/// returns that power's exponent. There is none if A has a NaN or an infinity.
template <class T>
std::optional<int> scale_into_range(Graph& graph, const TiledMatrix<T>& a, int harmless) {
    const double largest = largest_part(graph, a);
    if (std::isinf(largest)) return {};
    const int exponent = excess_exponent(largest, harmless);
    scale_by_power_of_two(graph, -exponent, a);
    return exponent;
}

}  // namespace inlay
