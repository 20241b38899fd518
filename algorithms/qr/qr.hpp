#pragma once

#include "algorithms/common/diagonal.hpp"

namespace inlay {

/// A = Q R, where Q is held as LAPACK's reflectors below R's diagonal, with their `tau`.
template <class T>
struct Qr {
    /// Factors A in place, with each of its column blocks as a panel. The tasks fill `tau`, unless
    /// it is empty. With `b`, that becomes Q^H B. Returns tau.
    static HostDiagonal<T> factor(Graph& graph, const TiledMatrix<T>& a, std::span<T> tau = {},
                                  const TiledMatrix<T>* b = nullptr);

    /// C = op(Q) C, or C op(Q), for as many reflectors as `tau` has.
    static void multiply(Graph& graph, Side side, Op op, const TiledMatrix<T>& a,
                         std::span<const T> tau, const TiledMatrix<T>& c);

    /// A becomes the first columns of Q.
    static void form_q(Graph& graph, const TiledMatrix<T>& a, std::span<const T> tau);

    /// As LAPACK's gels, whose info it returns. It waits for the factorization.
    static Index solve(Graph& graph, Op op, const TiledMatrix<T>& a, const TiledMatrix<T>& b);
};

}  // namespace inlay
