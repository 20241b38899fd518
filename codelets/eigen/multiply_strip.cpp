#include "codelets/eigen/multiply_strip.hpp"

#include "codelets/vendor/blas.hpp"

namespace inlay::codelets {

template <class T>
void MultiplyStrip<T>::cpu(Block<const T> strip, Block<const T> v, Block<T> y) const {
    const T one(1);
    form_for<T>(cblas_ssymm, cblas_dsymm, cblas_chemm, cblas_zhemm)(
        CblasColMajor, CblasLeft, CblasLower, narrow(strip.cols), narrow(v.cols), blas::scalar(one),
        strip.data, narrow(strip.ld), v.data, narrow(v.ld), blas::scalar(one), y.data,
        narrow(y.ld));
    add_rest(OnCore{}, strip, v, y);
}

INLAY_INSTANTIATE(MultiplyStrip);

}  // namespace inlay::codelets
