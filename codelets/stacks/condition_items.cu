#include "codelets/stacks/condition_items.hpp"
#include "codelets/stacks/team.cuh"

namespace inlay::codelets {

template <class T>
void JudgeSystems<T>::cuda(BatchWorker on, Items<const T> a, Items<const T> factors,
                           Items<const double> largest) const {
    using S = kernel::Native<T>;
    stacks::in_teams(
        *on.stream, a.count, stacks::lanes_for(a.rows() / 2),
        stacks::ConditionEstimate<S>{demands, kernel::on_device(a), kernel::on_device(factors),
                                     largest, on.take<S>({a.rows(), 1}, a.count), on.report});
}

INLAY_INSTANTIATE(JudgeSystems);

}  // namespace inlay::codelets
