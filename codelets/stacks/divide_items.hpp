#pragma once

#include "codelets/stacks/team.hpp"

namespace inlay::codelets {

/// Singular values up to `absolute`, plus `relative` times the largest, count as zero.
struct Cutoff {
    double absolute = 0;
    double relative = 0;
};

/// Divides each column by its singular value, or clears it if that counts as zero. The values
/// descend, and `ranks` gets the number of the others.
template <class T>
struct DivideItemsByValues {
    Cutoff cutoff;

    void cpu(BatchWorker on, Items<const Real<T>> values, Items<T> u, Items<Index> ranks) const;
    void cuda(BatchWorker on, Items<const Real<T>> values, Items<T> u, Items<Index> ranks) const;
};

namespace stacks {

/// A unit is a column of an item.
template <class S, class R>
struct ColumnDivision {
    Cutoff cutoff;
    Items<const R> values;
    Items<S> u;
    Items<Index> ranks;

    template <class Team>
    INLAY_HOST_DEVICE void operator()(const Team& team, Index unit) const {
        const Index item = unit / u.cols();
        const Index col = unit - item * u.cols();
        const R* const sizes = values[item].data;
        const double least = cutoff.absolute + cutoff.relative * sizes[0];
        const Divisor<S> divide{S(sizes[col])};
        const Block<S> own = u[item];
        for (Index row = team.rank; row < own.rows; row += team.size)
            own(row, col) = sizes[col] > least ? divide(own(row, col)) : S(0);
        if (col != 0 || team.rank != 0) return;
        Index rank = 0;
        for (Index i = 0; i < own.cols; ++i) rank += sizes[i] > least ? 1 : 0;
        *ranks[item].data = rank;
    }
};

}  // namespace stacks
}  // namespace inlay::codelets
