#include "codelets/stacks/divide_items.hpp"
#include "codelets/stacks/team.cuh"

namespace inlay::codelets {

template <class T>
void DivideItemsByValues<T>::cuda(BatchWorker on, Items<const Real<T>> values, Items<T> u,
                                  Items<Index> ranks) const {
    using S = kernel::Native<T>;
    stacks::in_teams(
        *on.stream, u.count * u.cols(), u.like.row_major ? 1 : stacks::lanes_for(u.rows()),
        stacks::ColumnDivision<S, Real<T>>{cutoff, values, kernel::on_device(u), ranks});
}

INLAY_INSTANTIATE(DivideItemsByValues);

}  // namespace inlay::codelets
