#include "codelets/entrywise/densify.hpp"

#include "codelets/entrywise/scale.hpp"

namespace inlay::codelets {

template <class T>
void Densify<T>::cpu(Block<T> tile) const {
    Scale<T>{0}.cpu(tile);
    for (const SparseEntry<T>& entry : *entries) tile(entry.row, entry.col) = entry.value;
}

INLAY_INSTANTIATE(Densify);

}  // namespace inlay::codelets
