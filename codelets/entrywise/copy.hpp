#pragma once

#include "codelets/base/codelet.hpp"
#include "runtime/base/index_set.hpp"

namespace inlay::codelets {

enum class Merge { replace, add };

/// Copies the entries where the given rows and columns cross, between any two layouts. It packs
/// and unpacks messages, transposes panels, and moves swapped rows between tiles.
template <class T>
struct Copy {
    static constexpr const char* name = "copy";
    static constexpr bool divisible = true;
    Runs rows;
    Runs cols;
    Merge merge = Merge::replace;
    bool conjugate = false;

    static Copy all_of(Shape shape) { return {{{0, 0, shape.rows}}, {{0, 0, shape.cols}}}; }

    [[nodiscard]] Cost cost(Shape /*from*/, Shape /*to*/) const {
        return cost_of<T>(0, 2 * Shape{total_length(rows), total_length(cols)}.entries());
    }
    void cpu(Block<const T> from, Block<T> to) const;
    void cuda(gpu::Stream& stream, Block<const T> from, Block<T> to) const;
};

template <class T>
void calibrate_copy(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        time(Copy<T>::all_of(on.tile.shape()), read(on.panel), write(on.tile));
    }
}

}  // namespace inlay::codelets
