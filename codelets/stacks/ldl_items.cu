#include "codelets/stacks/ldl_items.hpp"
#include "codelets/stacks/team.cuh"

namespace inlay::codelets {

template <class T>
void FactorItemsLdl<T>::cuda(BatchWorker on, Items<T> a, Items<Index> pivots) const {
    using S = kernel::Native<T>;
    stacks::in_teams(*on.stream, a.count, stacks::lanes_for(a.rows() / 2),
                     stacks::LdlFactoring<S>{form, kernel::on_device(a), pivots});
}

template <class T>
void UnpackItemsLdl<T>::cuda(BatchWorker on, Items<const Index> pivots, Items<T> a, Items<T> d,
                             Items<Index> rows) const {
    using S = kernel::Native<T>;
    for (const bool makes_d : {true, false}) {
        stacks::in_teams(*on.stream, a.count * a.cols(), 1,
                         stacks::LdlUnpacking<S>{form, pivots, kernel::on_device(a),
                                                 kernel::on_device(d), rows, makes_d});
    }
}

INLAY_INSTANTIATE(FactorItemsLdl);
INLAY_INSTANTIATE(UnpackItemsLdl);

}  // namespace inlay::codelets
