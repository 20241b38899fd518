#include "codelets/stacks/determinant_items.hpp"

namespace inlay::codelets {

template <class T>
void DeterminantItems<T>::cpu(BatchWorker /*on*/, Items<const T> lu, Items<const Index> pivots,
                              Items<Wide<T>> product, Items<T> sign,
                              Items<Real<T>> logarithm) const {
    stacks::on_this_core(
        lu.count, stacks::Determinant<T, Wide<T>, Real<T>>{lu, pivots, product, sign, logarithm});
}

INLAY_INSTANTIATE(DeterminantItems);

}  // namespace inlay::codelets
