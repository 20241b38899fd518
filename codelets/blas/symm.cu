#include "codelets/blas/symm.hpp"
#include "codelets/vendor/cublas.hpp"

namespace inlay::codelets {

// cuBLAS sees a row-major C as its transpose, with A on the right.
template <class T>
void Symm<T>::cuda(gpu::Stream& stream, Block<const T> a, Block<const T> b, Block<T> c) const {
    const auto routine = hermitian
                             ? form_for<T>(cublasSsymm, cublasDsymm, cublasChemm, cublasZhemm)
                             : form_for<T>(cublasSsymm, cublasDsymm, cublasCsymm, cublasZsymm);
    const Block<T> stored = c.row_major ? c.transposed() : c;
    const auto of_product = cublas::scalar(alpha);
    const auto of_c = cublas::scalar(beta);
    gpu::check(routine(stream.cublas(), c.row_major ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT,
                       cublas::stored_fill(triangle, a), narrow(stored.rows), narrow(stored.cols),
                       &of_product, cublas::entries(a), narrow(a.ld), cublas::entries(b),
                       narrow(b.ld), &of_c, cublas::entries(c), narrow(c.ld)),
               "cuBLAS SYMM");
}

INLAY_INSTANTIATE(Symm);

}  // namespace inlay::codelets
