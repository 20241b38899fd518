#pragma once

#include <memory>
#include <vector>

#include "codelets/codelet.hpp"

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

}  // namespace inlay::codelets
