#include "codelets/eigen/vendor_heev.hpp"

#include "codelets/vendor/lapack.hpp"

namespace inlay::codelets {

template <class T>
void VendorHeev<T>::cpu(Block<T> a, Block<Real<T>> values, Block<T> work) const {
    const int info =
        lapack::heevd(vectors, a, values.data, std::span(work.data, work.rows * work.cols));
    std::memcpy(&values(a.rows, 0), &info, sizeof info);
}

INLAY_INSTANTIATE(VendorHeev);

}  // namespace inlay::codelets
