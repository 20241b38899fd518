#pragma once

#include <memory>
#include <vector>

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

template <class T>
struct SparseEntry {
    int row;
    int col;
    T value;
};

/// Sets a tile to zeros, but for the entries, each of which has a place of its own.
template <class T>
struct Densify {
    static constexpr const char* name = "densify";
    std::shared_ptr<const std::vector<SparseEntry<T>>> entries;

    [[nodiscard]] Cost cost(Shape tile) const {
        const auto count = double(entries->size());
        return cost_of<T>(count, tile.entries() + 8 * count);
    }
    void cpu(Block<T> tile) const;
    void cuda(gpu::Stream& stream, Block<T> tile) const;
};

template <class T>
void calibrate_densify(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        time(Densify<T>{std::make_shared<std::vector<SparseEntry<T>>>(1)}, write(on.tile));
    }
}

}  // namespace inlay::codelets
