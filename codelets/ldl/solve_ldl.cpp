#include "codelets/ldl/solve_ldl.hpp"

#include "codelets/base/runner.hpp"
#include "codelets/ldl/by_crew.hpp"
#include "codelets/ldl/substitution.hpp"

namespace inlay::codelets {

template <class T>
void OrderLdlRows<T>::cpu(Block<const T> factors, Block<T> moved) const {
    ldl::each_by_crew(
        factors.cols, 2,
        ldl::OrderRow<T>{pivots->columns.data(), pivots->triangle == Triangle::lower ? 1 : -1,
                         factors, moved});
}

template <class T>
void SolveLdl<T>::cpu(Block<const T> factors, Block<const T> moved, Block<T> b,
                      Block<T> work) const {
    ldl::substitute<T>(*this, OnCore{}, ldl::each_by_crew<ldl::MoveRows<T>>, pivots->columns.data(),
                       factors, moved, b, work);
}

INLAY_INSTANTIATE(OrderLdlRows);
INLAY_INSTANTIATE(SolveLdl);

}  // namespace inlay::codelets
