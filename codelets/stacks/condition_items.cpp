#include "codelets/stacks/condition_items.hpp"

#include "codelets/batched/padded.hpp"

namespace inlay::codelets {

template <class T>
void JudgeSystems<T>::cpu(BatchWorker on, Items<const T> a, Items<const T> factors,
                          Items<const double> largest) const {
    const stacks::ConditionEstimate<T> estimate{
        demands, a, factors, largest, on.take<T>({a.rows(), 1}, a.count), on.report};
    padded::for_each_item(a.count, [&](Index item) { estimate(stacks::Alone(), item); });
}

INLAY_INSTANTIATE(JudgeSystems);

}  // namespace inlay::codelets
