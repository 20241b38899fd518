#pragma once

#include <optional>
#include <vector>

#include "runtime/graph/graph.hpp"

namespace inlay {

/// On every rank's host. The subdiagonal ends with a zero, so both have one length.
struct Tridiagonal {
    std::vector<double> diagonal;
    std::vector<double> subdiagonal;
};

/// The second stage: B = Q T Q^H, where T is real and tridiagonal.
template <class T>
class TridiagonalReduction {
public:
    /// Waits for T. The band has two columns or more, and is overwritten. To keep Q, it goes from
    /// rank to rank, and each keeps the reflectors of the sweeps that it made.
    TridiagonalReduction(Graph& graph, Tile<T> band, bool keeps_q);

    [[nodiscard]] const Tridiagonal& matrix() const { return matrix_; }
    /// Z = Q Z. Z is column-major, and its tiles are whole columns.
    void apply_q(const TiledMatrix<T>& z) const;

private:
    Graph& graph_;
    std::vector<Range> batches_;             // of sweeps
    std::optional<TiledMatrix<T>> bundles_;  // a tile for each batch
    Tridiagonal matrix_;
};

}  // namespace inlay
