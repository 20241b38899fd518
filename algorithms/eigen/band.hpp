#pragma once

#include "algorithms/common/diagonal.hpp"

namespace inlay {

/// The first stage: A = Q B Q^H, where B has `codelets::band_width` subdiagonals.
template <class T>
class BandReduction {
public:
    /// Works in A's lower triangle. A is column-major, its tiles are whole columns, and their width
    /// is a multiple of the band's. Q's reflectors are kept below the band, if it is wanted.
    BandReduction(Graph& graph, TiledMatrix<T> a, bool keeps_q);

    /// B as `codelets::ChaseBulges` takes it, on the rank that has A's first tile.
    [[nodiscard]] Tile<T> band() const;
    /// Z = Q Z.
    void apply_q(const TiledMatrix<T>& z) const;

private:
    [[nodiscard]] TiledMatrix<T> panel_at(Index first) const;
    void store_panel(Index first, const Tile<T>& v, const Tile<T>& r) const;
    [[nodiscard]] Tile<T> multiply(const TiledMatrix<T>& trailing, const Tile<T>& v) const;
    void subtract(const Tile<T>& factors, Range rows, Range cols, const Tile<T>& target) const;

    Graph& graph_;
    TiledMatrix<T> a_;
    bool keeps_q_;
    HostDiagonal<T> tau_;
};

}  // namespace inlay
