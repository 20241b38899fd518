#pragma once
// The steps of OrderLdlRows and SolveLdl, for cores and GPUs. S is a scalar as that worker knows
// it.

#include "codelets/blas/gemm.hpp"
#include "codelets/blas/trsm.hpp"
#include "codelets/ldl/pivot_block.hpp"
#include "codelets/ldl/solve_ldl.hpp"

namespace inlay::codelets::ldl {

/// Follows one row back through its panel's swaps, and takes each entry from where it then was.
template <class S>
struct OrderRow {
    const LdlColumn* columns;
    int direction;  ///< Of the elimination.
    Block<const S> factors;
    Block<S> moved;

    /// For column j's own row if `half` is 0, and for its displaced row if it is 1.
    INLAY_HOST_DEVICE void operator()(Index j, Index half) const {
        const LdlColumn own = columns[j];
        const int width = own.end - own.begin;
        int row = half == 0 ? int(j) : own.displaced;
        int col = direction > 0 ? own.end - 1 : own.begin;
        for (int left = width; left > 0; --left, col -= direction) {
            const int mate = columns[col].mate;
            const int partner = columns[col].partner;
            const bool in_l =
                row != LdlColumn::nowhere && direction * (row - col) > 0 && row != mate;
            moved(half * width + j - own.begin, col) = in_l ? factors(row, col) : S(0);
            if (direction * (mate - col) >= 0)
                row = row == mate ? partner : row == partner ? mate : row;
        }
    }
};

enum class RowPass { lift_swapped, drop_divided, lift, drop_unswapped, conjugate };

/// Moves the entries that belong to a panel's column, between B and the work tile.
template <class S>
struct MoveRows {
    const LdlColumn* columns;
    bool lower;
    Mirror mirror;
    Block<const S> factors;
    Block<S> b;
    Block<S> work;
    RowPass pass;
    int begin;

    INLAY_HOST_DEVICE void operator()(Index t, Index col) const {
        const int j = begin + int(t);
        if (pass == RowPass::conjugate) {
            b(j, col) = mirror(b(j, col));
            return;
        }
        const LdlColumn own = columns[j];
        const bool displaces = own.displaced != LdlColumn::nowhere;
        S& top = work(t, col);
        S& low = work(own.end - begin + t, col);
        if (pass == RowPass::lift_swapped) {
            top = b(own.source, col);
            low = displaces ? b(own.filler, col) : S(0);
        } else if (pass == RowPass::drop_divided) {
            b(j, col) = mirror(divided(j, own.mate, col));
            if (displaces) b(own.displaced, col) = low;
        } else if (pass == RowPass::lift) {
            top = b(j, col);
            low = displaces ? b(own.displaced, col) : S(0);
            // L's row there is out of order, so it must add nothing to the product.
            if (displaces) b(own.displaced, col) = S(0);
        } else {
            b(own.source, col) = top;
            if (displaces) b(own.filler, col) = low;
        }
    }

    /// Row j of inverse(D) times the work tile.
    [[nodiscard]] INLAY_HOST_DEVICE S divided(int j, int mate, Index col) const {
        const S diagonal = mirror.on_diagonal(factors(j, j));
        if (mate == j) return divided_slowly(work(j - begin, col), diagonal);
        const S beside = (j > mate) == lower ? factors(j, mate) : mirror(factors(mate, j));
        return PairDivisor<S>(diagonal, beside, mirror.on_diagonal(factors(mate, mate)), mirror)
            .first(work(j - begin, col), work(mate - begin, col));
    }
};

/// `each(m, n, work)` calls `work(i, j)` on the runner's worker, where `columns` is.
template <class S, class T, class Runner, class Each>
void substitute(const SolveLdl<T>& codelet, const Runner& run, const Each& each,
                const LdlColumn* columns, Block<const T> factors, Block<const T> moved, Block<T> b,
                Block<T> work) {
    const Triangle triangle = codelet.pivots->triangle;
    const bool lower = triangle == Triangle::lower;
    const auto move = [&](RowPass pass, Range rows) {
        each(rows.size(), b.cols,
             MoveRows<S>{columns,
                         lower,
                         {codelet.hermitian},
                         factors.template as<const S>(),
                         b.template as<S>(),
                         work.template as<S>(),
                         pass,
                         int(rows.begin)});
    };
    const auto step = [&](Range panel, bool forward) {
        const Index width = panel.size();
        const Range rest = lower ? Range{panel.end, b.rows} : Range{0, panel.begin};
        const Block<const T> square = moved.sub(0, panel.begin, width, width);
        const Block<T> top = work.row_range(0, width);
        const auto subtract = [&](Block<const T> l, Block<T> beside) {
            if (rest.empty()) return;
            const Gemm<T> product{{T(-1), T(1)}};
            forward ? run(product, l, Block<const T>(top), beside)
                    : run(product, l.transposed(), Block<const T>(beside), top);
        };
        move(forward ? RowPass::lift_swapped : RowPass::lift, panel);
        if (forward) run(Trsm<T>{triangle, Diagonal::unit}, square, top);
        subtract(moved.sub(width, panel.begin, width, width), work.row_range(width, width));
        subtract(factors.sub(rest.begin, panel.begin, rest.size(), width),
                 b.row_range(rest.begin, rest.size()));
        if (!forward) run(Trsm<T>{opposite(triangle), Diagonal::unit}, square.transposed(), top);
        move(forward ? RowPass::drop_divided : RowPass::drop_unswapped, panel);
    };
    // L^H x = y is L^T conj(x) = conj(y).
    for (const Range panel : codelet.pivots->panels) step(panel, true);
    const std::vector<Range>& panels = codelet.pivots->panels;
    for (auto panel = panels.rbegin(); panel != panels.rend(); ++panel) step(*panel, false);
    if (is_complex<T> && codelet.hermitian) move(RowPass::conjugate, {0, b.rows});
}

}  // namespace inlay::codelets::ldl
