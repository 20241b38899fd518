#include "codelets/svd/vendor_svd.hpp"

#include "codelets/vendor/lapack.hpp"

namespace inlay::codelets {

template <class T>
void VendorSvd<T>::cpu(Block<T> a, Block<Real<T>> values, Block<T> u, Block<T> vh) const {
    if (const int info = lapack::gesdd(a, values.data, u, vh); info != 0)
        throw std::runtime_error("LAPACK's gesdd gave info = " + std::to_string(info));
}

INLAY_INSTANTIATE(VendorSvd);

}  // namespace inlay::codelets
