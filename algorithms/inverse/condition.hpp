#pragma once
// Each of these waits for its result, gives it on every rank, and is collective.

#include <functional>
#include <optional>

#include "inlay/factorization.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

/// With a triangle, only that is read, and A is Hermitian or else symmetric.
template <class T>
detail::OneNorm one_norm(Graph& graph, const TiledMatrix<T>& a, std::optional<Triangle> mirrored,
                         bool hermitian = true);

/// Estimates of 1 / (|A| |inverse(A)|) in the 1-norm, from A's norm and its factors. One is 0 if A
/// is singular or the inverse's norm overflows, and NaN if the norm or a factor has a NaN.
template <class T>
struct Condition {
    /// Multiplies one tile of a column or two by op(inverse(A)). `op` is none or adjoint.
    using Solve = std::function<void(Op op, const TiledMatrix<T>& column)>;

    /// For factors that lie in this triangle, or else fill the square.
    static double estimate(Graph& graph, const TiledMatrix<T>& factors,
                           std::optional<Triangle> triangle, detail::OneNorm of_matrix,
                           const Solve& solve);

    /// These two take the infinity norm too. The order of A's rows changes neither norm.
    static double of_lu(Graph& graph, Norm kind, const TiledMatrix<T>& factors, double norm);
    /// As in LAPACK, a NaN gives 0.
    static double of_triangle(Graph& graph, Norm kind, Triangle triangle, Diagonal diagonal,
                              const TiledMatrix<T>& a);
    static double of_cholesky(Graph& graph, Triangle triangle, const TiledMatrix<T>& factor,
                              double norm);
};

}  // namespace inlay
