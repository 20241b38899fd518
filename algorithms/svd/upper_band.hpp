#pragma once

#include "algorithms/common/diagonal.hpp"

namespace inlay {

/// The SVD's first stage: A = Q [B; 0] P^T, where B is upper triangular, with
/// `codelets::band_width` superdiagonals. Q and P are unitary, and P is not conjugated.
template <class T>
class UpperBandReduction {
public:
    /// A is not wide, its tiles are slabs, and their width is a multiple of the band's. It keeps
    /// Q's reflectors in its columns and P's in its rows, if they are wanted.
    UpperBandReduction(Graph& graph, TiledMatrix<T> a, bool keeps_reflectors);

    /// B^T as `codelets::ChaseBulges` takes it.
    [[nodiscard]] const Tile<T>& band() const { return band_; }
    /// Z = Q Z, and Z = P Z.
    void apply_q(const TiledMatrix<T>& z) const;
    void apply_p(const TiledMatrix<T>& z) const;

private:
    [[nodiscard]] Tile<T> copy_of_panel(Index first) const;
    Tile<T> factor(const Tile<T>& panel, const Tile<T>& r, int cores) const;
    Tile<T> step(Range cols, const Tile<T>& v, const Tile<T>& t, const Tile<T>& r) const;
    [[nodiscard]] Tile<T> times_triangle(const Tile<T>& v, const Tile<T>& t) const;
    [[nodiscard]] Tile<T> project(const TiledMatrix<T>& a, const Tile<T>& vt) const;
    [[nodiscard]] Tile<T> left_factors(const TiledMatrix<T>& a2, const Tile<T>& v2,
                                       const Tile<T>& zw, const Tile<T>& s) const;
    void store_band(Range cols, const Tile<T>& of_columns, const Tile<T>& of_rows) const;

    Graph& graph_;
    TiledMatrix<T> a_;
    bool keeps_reflectors_;
    Tile<T> band_;
    HostDiagonal<T> left_tau_;
    HostDiagonal<T> right_tau_;
};

}  // namespace inlay
