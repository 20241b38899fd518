#include "codelets/entrywise/largest.hpp"

#include <cmath>

namespace inlay::codelets {

template <class T>
void Largest<T>::cpu(Block<const T> a, Block<double> largest) const {
    const Block<const Real<T>> reals = stored_reals(a);
    double found = 0;
    reals.for_each([&](Index row, Index col) {
        const double size = std::abs(reals(row, col));
        if (!(size <= found)) found = std::isnan(size) ? HUGE_VAL : size;
    });
    *largest.data = found;
}

INLAY_INSTANTIATE(Largest);

}  // namespace inlay::codelets
