#pragma once

#include <vector>

#include "codelets/eigen/bulges.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

/// A real matrix that is symmetric and tridiagonal, or bidiagonal, on every rank's host. The
/// entries beside the diagonal end with a zero, so both have one length.
struct CondensedForm {
    std::vector<double> diagonal;
    std::vector<double> beside;
};

/// The second stage. A Hermitian band becomes P T P^H, for a tridiagonal T. A lower triangular one
/// becomes P T Q^T, for a lower bidiagonal T.
template <class T>
class BulgeChase {
public:
    /// Waits for T. The band has two columns or more, and is overwritten. To keep P and Q, it goes
    /// from rank to rank, and each keeps the reflectors of the sweeps that it made.
    BulgeChase(Graph& graph, codelets::BandKind kind, Tile<T> band, bool keeps_reflectors);

    [[nodiscard]] const CondensedForm& matrix() const { return matrix_; }
    /// Z = P Z, and Z = Q Z. Z's tiles are slabs.
    void apply_p(const TiledMatrix<T>& z) const { apply(bundles_.at(0), z); }
    void apply_q(const TiledMatrix<T>& z) const { apply(bundles_.at(1), z); }

private:
    void apply(const TiledMatrix<T>& all, const TiledMatrix<T>& z) const;

    Graph& graph_;
    std::vector<Range> batches_;           // of sweeps
    std::vector<TiledMatrix<T>> bundles_;  // each has a tile for each batch
    CondensedForm matrix_;
};

}  // namespace inlay
