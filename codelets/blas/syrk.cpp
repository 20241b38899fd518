#include "codelets/blas/syrk.hpp"

#include "codelets/vendor/blas.hpp"

namespace inlay::codelets {

template <class T>
void Syrk<T>::cpu(Block<const T> a, Block<T> c) const {
    const auto call = [&](auto routine, auto of_product, auto of_c) {
        routine(blas::order_of(c.row_major), triangle == Triangle::lower ? CblasLower : CblasUpper,
                blas::transpose_if(a.row_major != c.row_major), narrow(c.rows), narrow(a.cols),
                of_product, a.data, narrow(a.ld), of_c, c.data, narrow(c.ld));
    };
    if constexpr (is_complex<T>) {
        if (hermitian)
            return call(form_for<Real<T>>(cblas_cherk, cblas_zherk), alpha.real(), beta.real());
    }
    call(form_for<T>(cblas_ssyrk, cblas_dsyrk, cblas_csyrk, cblas_zsyrk), blas::scalar(alpha),
         blas::scalar(beta));
}

INLAY_INSTANTIATE(Syrk);

}  // namespace inlay::codelets
