#include "codelets/stacks/determinant_items.hpp"
#include "codelets/stacks/team.cuh"

namespace inlay::codelets {

template <class T>
void DeterminantItems<T>::cuda(BatchWorker on, Items<const T> lu, Items<const Index> pivots,
                               Items<Wide<T>> product, Items<T> sign,
                               Items<Real<T>> logarithm) const {
    using S = kernel::Native<T>;
    using W = kernel::Native<Wide<T>>;
    stacks::in_teams(*on.stream, lu.count, 1,
                     stacks::Determinant<S, W, Real<T>>{kernel::on_device(lu), pivots,
                                                        kernel::on_device(product),
                                                        kernel::on_device(sign), logarithm});
}

INLAY_INSTANTIATE(DeterminantItems);

}  // namespace inlay::codelets
