#pragma once
// The tiles that each routine wants of the operands that no earlier call has tiled.

#include "algorithms/blas/gemm_tuning.hpp"
#include "interfaces/call/call.hpp"

namespace inlay::detail {

/// For work on each entry by itself, or on whole columns.
Tiling tiling_for_sweep(const Call& call, const Argument& a);

template <class T>
TiledMatrix<T> tiled_for_sweep(Call& call, const Argument& a) {
    return call.tiled<T>(a, tiling_for_sweep(call, a));
}

/// For work that halves a triangle. Most of the other triangle's tiles stay untouched.
Tiling tiling_in_squares(const Call& call, const Argument& a);

/// The bytes of the whole square that such work makes of a piece of A's diagonal.
double square_workspace(const Argument& a);

/// Tiles A by a rule that is meant for the lower triangle. Only the given one is written, and not
/// its diagonal if that is `unit`.
template <class T, class Rule>
TiledMatrix<T> tiled_as_lower(Call& call, Argument a, Triangle triangle, const Rule& rule,
                              Diagonal diagonal = Diagonal::non_unit) {
    if (triangle == Triangle::upper) a.transpose();
    Tiling tiling = rule(call, a);
    tiling.written = Triangle::lower;
    tiling.diagonal = diagonal;
    const TiledMatrix<T> lower = call.tiled<T>(a, tiling);
    return triangle == Triangle::upper ? lower.transposed() : lower;
}

struct ProductTilings {
    Tiling a;
    Tiling b;
    Tiling c;
};
ProductTilings tilings_for_product(const Call& call, const Argument& a, const Argument& b,
                                   const Argument& c, const ProductCost& cost_of_task);

struct SolveTilings {
    Tiling a;
    Tiling b;
};
/// For a solve from the left.
SolveTilings tilings_for_solve(const Call& call, const Argument& a, const Argument& b);

/// The panel width that suits a factorization of this matrix, were it free to choose.
Index panel_width(const Call& call, const Argument& a, Precision updates = Precision::fp32);
/// Whether LU can work in the tiles of `tiling_for_lu`, and not in a copy.
bool lu_works_in_place(const Argument& a);
Tiling tiling_for_lu(const Call& call, const Argument& a);
/// The bytes of this rank's temporaries in an LU with panels of this width.
double lu_workspace(const Call& call, const Argument& a, Index width);
/// The most bytes that a rank holds of a copy in blocks of this width.
double lu_copy(const Argument& a, Index width);

/// Of a distributed matrix, whichever triangle is factored. Otherwise the tiles are the panels.
std::optional<Index> cholesky_panel(const Argument& a);
/// For A seen as lower.
Tiling tiling_for_cholesky(const Call& call, const Argument& a, std::optional<Index> panel);

template <class T>
TiledMatrix<T> tiled_for_cholesky(Call& call, const Argument& a, Triangle triangle) {
    return tiled_as_lower<T>(call, a, triangle, [&](const Call&, const Argument& lower) {
        return tiling_for_cholesky(call, lower, cholesky_panel(a));
    });
}

Tiling tiling_for_qr(const Call& call, const Argument& a);
/// For a matrix that gets the reflectors of one with this tiling.
Tiling tiling_beside(const Call& call, const Argument& c, const Tiling& of_reflectors);
/// How many columns a step of getri takes.
Index inversion_width(const Call& call, const Argument& a);
/// The bytes of this rank's temporaries.
double cholesky_workspace(const Call& call, const Argument& a);
/// States what work with this matrix's reflectors needs, before it is tiled.
void prepare_for_qr(Call& call, const Argument& a);

}  // namespace inlay::detail
