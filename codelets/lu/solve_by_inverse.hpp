#pragma once

// Every block column solves with the same unit lower triangle, and multiplying by its inverse is
// several times faster than substitution. The backward error then grows with the inverse's
// entries, so a triangle with a large inverse is marked, and solved by substitution after all.

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// Those of a random matrix stay below it; the worst triangle's reach 2^width.
constexpr double largest_safe_inverse_entry = 16;

/// Writes the inverse into the first columns of a tile that has one more. The top of that last
/// column is the mark: 0 for a safe inverse, otherwise 1.
template <class T>
struct InvertUnitLower {
    static constexpr const char* name = "invert_lower";
    Math math = Math::exact;

    [[nodiscard]] Cost cost(Shape lower, Shape inverse) const {
        return cost_of<T>(lower.entries() * double(lower.rows), 3 * inverse.entries(), 0.6,
                          double(lower.rows) / 20);
    }
    void cpu(Block<const T> lower, Block<T> inverse) const;
    void cuda(gpu::Stream& stream, Block<const T> lower, Block<T> inverse) const;
};

/// Applies a panel's swaps to a tile, and turns the tile's top rows into rows of U.
template <class T>
struct SwapAndSolve {
    static constexpr const char* name = "swap_and_solve";
    Math math = Math::exact;

    [[nodiscard]] Cost cost(Shape /*pivots*/, Shape lower, Shape /*inverse*/, Shape tile) const {
        return cost_of<T>(lower.entries() * double(tile.cols),
                          4 * Shape{lower.rows, tile.cols}.entries(), 0.6);
    }
    void cpu(Block<const int> pivots, Block<const T> lower, Block<const T> inverse,
             Block<T> tile) const;
    void cuda(gpu::Stream& stream, Block<const int> pivots, Block<const T> lower,
              Block<const T> inverse, Block<T> tile) const;
};

template <class T>
void calibrate_solve_by_inverse(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        time(InvertUnitLower<T>{}, read(on.triangle), write(on.inverse));
        time(SwapAndSolve<T>{}, read(on.pivots), read(on.triangle), read(on.inverse),
             readwrite(on.tile));
    }
}

}  // namespace inlay::codelets
