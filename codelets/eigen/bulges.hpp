#pragma once
// The band of the two-stage reduction, and the reflectors that take it to a tridiagonal matrix,
// or in the SVD to a bidiagonal one.
//
// Sweep s clears column s below the subdiagonal. That makes a bulge, which its steps chase down the
// band: the reflector of step k acts on `band_width` rows from s + 1 + k band_width on.

#include <algorithm>
#include <cmath>

#include "codelets/base/codelet.hpp"
#include "codelets/base/division.hpp"

namespace inlay::codelets {

/// The subdiagonals of the band. With fewer, the first stage's products are bound by memory.
constexpr int band_width = 64;
/// A band's tile has the diagonals in its rows, from the main one down, and room for the bulges.
constexpr int band_rows = 2 * band_width;

/// A band is given by its lower triangle, and the upper one is its mirror image, or zeros.
enum class BandKind { hermitian, triangular };

/// A triangular band also bulges above its diagonal, so its tile has these rows more at the top.
constexpr int rows_above(BandKind kind) {
    return kind == BandKind::triangular ? band_width : 0;
}

/// The band by its rows and columns.
template <class T>
Block<T> seen_as_square(BandKind kind, Block<T> band) {
    return {band.data + rows_above(kind), band.cols, band.cols, band.ld - 1};
}

/// The reflectors of one step of 8 sweeps, as I - V T V^H. It is one column of a tile. V starts
/// with a row of zeros, so that its rows of an eigenvector are aligned.
struct Bundle {
    static constexpr int size = 8;
    static constexpr int rows = band_width + size;  ///< Of V, which holds its zeros and ones.
    static constexpr int ld = rows + 2;             ///< It spreads V over a GPU's memory banks.
    static constexpr int t = size * ld;             ///< Where T starts.
    static constexpr int entries = t + size * size;

    /// Where a sweep's reflector starts, and where its tau is.
    INLAY_HOST_DEVICE static Index v_of(Index sweep) { return sweep % size * (ld + 1) + 1; }
    INLAY_HOST_DEVICE static Index tau_of(Index sweep) { return t + sweep % size * (size + 1); }
};

/// A run of sweeps through a band of this order. Its bundles are stored in the order in which they
/// are applied to eigenvectors: the last group of `band_width` sweeps first, each group step by
/// step, and each step from its last bundle to its first.
struct Sweeps {
    static constexpr int bundles_in_a_step = band_width / Bundle::size;

    Index order;
    Index count;

    [[nodiscard]] INLAY_HOST_DEVICE Index groups() const { return ceil_div(count, band_width); }
    [[nodiscard]] INLAY_HOST_DEVICE Index steps(Index sweep) const {
        return ceil_div(order - 1 - sweep, band_width);
    }
    [[nodiscard]] INLAY_HOST_DEVICE Index bundles() const { return bundles_before(groups()); }
    [[nodiscard]] INLAY_HOST_DEVICE Index bundle_of(Index sweep, Index step) const {
        return bundles() - bundles_before(sweep / band_width + 1) + (step + 1) * bundles_in_a_step -
               1 - sweep % band_width / Bundle::size;
    }

private:
    [[nodiscard]] INLAY_HOST_DEVICE Index bundles_before(Index group) const {
        return bundles_in_a_step * (group * steps(0) - group * (group - 1) / 2);
    }
};

template <class T>
T scalar_of(Parts<Real<T>> parts) {
    if constexpr (is_complex<T>) {
        return {parts.re, parts.im};
    } else {
        return parts.re;
    }
}

/// I - tau v v^H, whose adjoint takes [top; rest] to [beta; 0], with v = [1; scale rest]. The
/// matrix has been scaled to a norm near 1, so a column whose squares underflow counts as cleared.
template <class R>
struct BulgeReflector {
    INLAY_HOST_DEVICE BulgeReflector(Parts<double> top, double rest_squared) : beta(R(top.re)) {
        constexpr double negligible = sizeof(R) == sizeof(float) ? 1e-60 : 1e-280;
        const double squared = top.re * top.re + top.im * top.im + rest_squared;
        if (squared < negligible || (rest_squared == 0 && top.im == 0)) return;
        const double signed_norm = std::copysign(std::sqrt(squared), top.re);
        const double head = top.re + signed_norm;
        const double over_norm = 1 / signed_norm;
        const double over_head = 1 / (head * head + top.im * top.im);
        beta = R(-signed_norm);
        tau = {R(head * over_norm), R(top.im * over_norm)};
        scale = {R(head * over_head), R(-top.im * over_head)};
    }

    R beta;
    Parts<R> tau{};
    Parts<R> scale{};
};

}  // namespace inlay::codelets
