#include "codelets/svd/polar_svd.hpp"

#include "codelets/entrywise/copy.hpp"
#include "codelets/svd/vendor_svd.hpp"

namespace inlay::codelets {

template <class T>
void PolarSvd<T>::cpu(Block<const T> a, Block<Real<T>> values, Block<T> u, Block<T> v,
                      Block<T> work) const {
    const Block<T> lost = work.sub(0, 0, a.rows, a.cols);
    Copy<T>::all_of({a.rows, a.cols}).cpu(a, lost);
    const Block<T> vh = work.sub(0, a.cols, a.cols, a.cols);
    VendorSvd<T>{}.cpu(lost, values, u, vh);
    v.for_each([&](Index i, Index j) { v(i, j) = conjugate(vh(j, i)); });
}

INLAY_INSTANTIATE(PolarSvd);

}  // namespace inlay::codelets
