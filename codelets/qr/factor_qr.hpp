#pragma once

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// A = (I - V T V^H) [R; 0], by LAPACK's reflectors, for a panel that is no wider than it is tall.
/// V takes A's place. All three are column-major, and hold their zeros and ones. T's diagonal is
/// LAPACK's tau.
template <class T>
struct FactorQr {
    static constexpr const char* name = "factor_qr";
    static constexpr bool divisible = true;
    bool needs_t = true;  ///< Otherwise only T's diagonal is of use.

    [[nodiscard]] Cost cost(Shape a, Shape /*r*/, Shape /*t*/) const {
        return cost_of<T>(3 * a.entries() * double(a.cols), 8 * a.entries(), 0.6,
                          2 * double(a.cols));
    }
    void cpu(Block<T> a, Block<T> r, Block<T> t) const;
    void cuda(gpu::Stream& stream, Block<T> a, Block<T> r, Block<T> t) const;
};

template <class T>
void calibrate_factor_qr(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        time(FactorQr<T>{}, readwrite(on.panel), write(on.square),
             write(on.inverse.sub({0, on.width}, {0, on.width})));
    }
}

}  // namespace inlay::codelets
