#include "codelets/eigen/two_sided_factors.hpp"

namespace inlay::codelets {

template <class T>
void TwoSidedFactors<T>::cpu(Block<const T> v, Block<const T> t, Block<T> y,
                             Block<T> factors) const {
    form(OnCore{}, v, t, y, factors);
}

INLAY_INSTANTIATE(TwoSidedFactors);

}  // namespace inlay::codelets
