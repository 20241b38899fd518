#include "codelets/lu/factor_panel.hpp"
#include "codelets/lu/panel_on_gpu.cuh"

namespace inlay::codelets {

template <class T>
void FactorPanel<T>::cuda(gpu::Stream& stream, Block<T> panel, Block<int> table) const {
    const kernel::panel::Leaves<T> leaves(stream, panel, {table});
    leaves.factor_by_halves(
        math, leaves.width_of_a_kernel(),
        [&](Index first, Index width) { leaves.factor(first, width); }, [](Block<T> /*upper*/) {});
    leaves.resolve_swaps();
}

INLAY_INSTANTIATE(FactorPanel);

}  // namespace inlay::codelets
