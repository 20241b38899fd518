#pragma once
// LAPACK leaves each column of L without the swaps that came after it, so its solve goes column by
// column. Here it goes by panels. A panel's own swaps touch only its top square and as many rows
// below, so just those are copied, and put in order. The rest is multiplied where it lies.

#include "codelets/base/codelet.hpp"
#include "codelets/ldl/ldl_pivots.hpp"

namespace inlay::codelets {

/// Each panel's columns of `moved` get L's top square after all the panel's swaps, and under that
/// its displaced rows. So `moved` has two rows for each column of the widest panel.
template <class T>
struct OrderLdlRows {
    static constexpr const char* name = "order_ldl_rows";
    static constexpr bool divisible = true;
    std::shared_ptr<const LdlPivots> pivots;

    [[nodiscard]] Cost cost(Shape /*factors*/, Shape moved) const {
        return cost_of<T>(0, 4 * moved.entries());
    }
    void cpu(Block<const T> factors, Block<T> moved) const;
    void cuda(gpu::Stream& stream, Block<const T> factors, Block<T> moved) const;
};

/// B = inverse(A) B. The work tile has the rows of `moved` and the columns of B.
template <class T>
struct SolveLdl {
    static constexpr const char* name = "solve_ldl";
    static constexpr bool divisible = true;
    std::shared_ptr<const LdlPivots> pivots;
    bool hermitian;

    [[nodiscard]] Cost cost(Shape factors, Shape moved, Shape b, Shape /*work*/) const {
        const double entries = factors.entries() + 2 * moved.entries();
        return cost_of<T>(2 * entries * double(b.cols), entries + 8 * b.entries(), 0.7,
                          double(b.rows) / 10);
    }
    void cpu(Block<const T> factors, Block<const T> moved, Block<T> b, Block<T> work) const;
    void cuda(gpu::Stream& stream, Block<const T> factors, Block<const T> moved, Block<T> b,
              Block<T> work) const;
};

template <class T>
void calibrate_solve_ldl(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        const std::vector<Index> all_with_last(on.width, on.width);
        const auto pivots = LdlPivots::of(Triangle::lower, all_with_last, on.width / 4);
        const auto moved = on.square.top(2 * pivots->widest);
        const Range some{0, std::min(on.width, on.thin.cols())};
        time(OrderLdlRows<T>{pivots}, read(on.triangle), readwrite(moved));
        time(SolveLdl<T>{pivots, false}, read(on.triangle), read(moved),
             readwrite(on.tile.sub({0, on.width}, some)),
             readwrite(on.thin.sub({0, moved.rows()}, some)));
    }
}

}  // namespace inlay::codelets
