#include "codelets/blas/syr2k.hpp"

#include "codelets/vendor/blas.hpp"

namespace inlay::codelets {

template <class T>
void Syr2k<T>::cpu(Block<const T> a, Block<const T> b, Block<T> c) const {
    const auto call = [&](auto routine, auto of_c) {
        routine(blas::order_of(c.row_major),
                update.triangle == Triangle::lower ? CblasLower : CblasUpper,
                blas::transpose_if(a.row_major != c.row_major), narrow(c.rows), narrow(a.cols),
                blas::scalar(update.alpha), a.data, narrow(a.ld), b.data, narrow(b.ld), of_c,
                c.data, narrow(c.ld));
    };
    if constexpr (is_complex<T>) {
        if (update.hermitian)
            return call(form_for<Real<T>>(cblas_cher2k, cblas_zher2k), update.beta.real());
    }
    call(form_for<T>(cblas_ssyr2k, cblas_dsyr2k, cblas_csyr2k, cblas_zsyr2k),
         blas::scalar(update.beta));
}

INLAY_INSTANTIATE(Syr2k);

}  // namespace inlay::codelets
