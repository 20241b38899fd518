#pragma once

#include "codelets/base/codelet.hpp"
#include "codelets/lu/pivots.hpp"

namespace inlay::codelets {

/// Applies a panel's swaps to a tile that holds all the rows from the panel's top down.
template <class T>
struct SwapRows {
    static constexpr const char* name = "swap_rows";

    [[nodiscard]] Cost cost(Shape pivots, Shape tile) const {
        return cost_of<T>(0, 4 * Shape{pivots.rows, tile.cols}.entries());
    }
    void cpu(Block<const int> table, Block<T> tile) const;
    void cuda(gpu::Stream& stream, Block<const int> pivots, Block<T> tile) const;

    /// As `cuda`, but the new top rows are left in the stream's scratch memory, and returned.
    static Block<T> cuda_into_scratch(gpu::Stream& stream, Block<const int> pivots, Block<T> tile);
};

template <class T>
void calibrate_swap_rows(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        time(SwapRows<T>{}, read(on.pivots), readwrite(on.tile));
    }
}

}  // namespace inlay::codelets
