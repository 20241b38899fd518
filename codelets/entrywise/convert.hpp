#pragma once

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// B = factor A, rounded once to B's type. An A of one row or one column is repeated.
template <class From, class To>
struct Convert {
    static constexpr const char* name = "convert";
    Wide<To> factor = 1;

    [[nodiscard]] Cost cost(Shape from, Shape to) const {
        return cost_of<To>(to.entries(), from.entries() + to.entries(), 0.03);
    }
    void cpu(Block<const From> from, Block<To> to) const;
    void cuda(gpu::Stream& stream, Block<const From> from, Block<To> to) const;
};

template <class T>
void calibrate_convert(const Workbench<T>& on, const auto& time) {
    time(Convert<T, T>{}, read(on.panel.top(1)), write(on.tile));
}

}  // namespace inlay::codelets
