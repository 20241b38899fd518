#include "codelets/stacks/divide_items.hpp"

namespace inlay::codelets {

template <class T>
void DivideItemsByValues<T>::cpu(BatchWorker /*on*/, Items<const Real<T>> values, Items<T> u,
                                 Items<Index> ranks) const {
    stacks::on_this_core(u.count * u.cols(),
                         stacks::ColumnDivision<T, Real<T>>{cutoff, values, u, ranks});
}

INLAY_INSTANTIATE(DivideItemsByValues);

}  // namespace inlay::codelets
