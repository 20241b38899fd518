#pragma once

// What every codelet's declaration needs. A codelet's header NAME.hpp also has calibrate_NAME,
// which gives `time` each task that `inlay calibrate` should measure, on the workbench's tiles.
// One that declares `divisible` shares its CPU body among cores, through runtime/base/crew.hpp.

#include "runtime/base/block.hpp"

/// Instantiates a codelet for LAPACK's four types, as far as the file defines its bodies.
#define INLAY_INSTANTIATE(Codelet)                \
    template struct Codelet<float>;               \
    template struct Codelet<double>;              \
    template struct Codelet<std::complex<float>>; \
    template struct Codelet<std::complex<double>>

#define INLAY_INSTANTIATE_WITH_NARROW(Codelet) \
    INLAY_INSTANTIATE(Codelet);                \
    template struct Codelet<Half>;             \
    template struct Codelet<BFloat16>

namespace inlay {

/// A cost counted in T's own operations, and in entries moved.
template <class T>
Cost cost_of(double operations, double entries, double efficiency = 1, double steps = 0) {
    return {.flops = flop_weight<T> * operations,
            .bytes = entries * sizeof(T),
            .steps = steps,
            .efficiency = efficiency,
            .real_bytes = sizeof(Real<T>)};
}

namespace codelets {
template <class T>
struct Workbench;
}  // namespace codelets

}  // namespace inlay
