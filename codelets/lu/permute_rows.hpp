#pragma once

#include <memory>
#include <vector>

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

struct RowMove {
    int from;
    int to;
};

/// Makes all the moves at once, in a tile that holds all their rows.
template <class T>
struct PermuteRows {
    static constexpr const char* name = "permute_rows";
    std::shared_ptr<const std::vector<RowMove>> moves;

    [[nodiscard]] Cost cost(Shape tile) const {
        return cost_of<T>(0, 6 * Shape{std::ssize(*moves), tile.cols}.entries());
    }
    void cpu(Block<T> tile) const;
    void cuda(gpu::Stream& stream, Block<T> tile) const;
};

template <class T>
void calibrate_permute_rows(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        const auto moves = std::make_shared<std::vector<RowMove>>(on.width);
        for (int row = 0; row < on.width; ++row) (*moves)[row] = {row, int(on.width) - 1 - row};
        time(PermuteRows<T>{moves}, readwrite(on.tile));
    }
}

}  // namespace inlay::codelets
