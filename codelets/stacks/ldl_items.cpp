#include "codelets/stacks/ldl_items.hpp"

namespace inlay::codelets {

template <class T>
void FactorItemsLdl<T>::cpu(BatchWorker /*on*/, Items<T> a, Items<Index> pivots) const {
    stacks::on_this_core(a.count, stacks::LdlFactoring<T>{form, a, pivots});
}

template <class T>
void UnpackItemsLdl<T>::cpu(BatchWorker /*on*/, Items<const Index> pivots, Items<T> a, Items<T> d,
                            Items<Index> rows) const {
    for (const bool makes_d : {true, false}) {
        stacks::on_this_core(a.count * a.cols(),
                             stacks::LdlUnpacking<T>{form, pivots, a, d, rows, makes_d});
    }
}

INLAY_INSTANTIATE(FactorItemsLdl);
INLAY_INSTANTIATE(UnpackItemsLdl);

}  // namespace inlay::codelets
