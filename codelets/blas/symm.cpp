#include "codelets/blas/symm.hpp"

#include "codelets/vendor/blas.hpp"

namespace inlay::codelets {

template <class T>
void Symm<T>::cpu(Block<const T> a, Block<const T> b, Block<T> c) const {
    const bool lower = (triangle == Triangle::lower) == (a.row_major == c.row_major);
    const auto routine = hermitian
                             ? form_for<T>(cblas_ssymm, cblas_dsymm, cblas_chemm, cblas_zhemm)
                             : form_for<T>(cblas_ssymm, cblas_dsymm, cblas_csymm, cblas_zsymm);
    routine(blas::order_of(c.row_major), CblasLeft, lower ? CblasLower : CblasUpper, narrow(c.rows),
            narrow(c.cols), blas::scalar(alpha), a.data, narrow(a.ld), b.data, narrow(b.ld),
            blas::scalar(beta), c.data, narrow(c.ld));
}

INLAY_INSTANTIATE(Symm);

}  // namespace inlay::codelets
