#include "codelets/blas/syrk.hpp"
#include "codelets/vendor/cublas.hpp"

namespace inlay::codelets {

// cuBLAS sees a row-major C as its transpose, which for A A^H is conj(A) A^T.
template <class T>
void Syrk<T>::cuda(gpu::Stream& stream, Block<const T> a, Block<T> c) const {
    const auto call = [&](auto routine, cublasOperation_t flip, auto of_product, auto of_c) {
        gpu::check(
            routine(stream.cublas(), cublas::stored_fill(triangle, c),
                    a.row_major ? flip : CUBLAS_OP_N, narrow(c.rows), narrow(a.cols), &of_product,
                    cublas::entries(a), narrow(a.ld), &of_c, cublas::entries(c), narrow(c.ld)),
            "cuBLAS SYRK");
    };
    if constexpr (is_complex<T>) {
        if (hermitian) {
            return call(form_for<Real<T>>(cublasCherk, cublasZherk), CUBLAS_OP_C, alpha.real(),
                        beta.real());
        }
    }
    call(form_for<T>(cublasSsyrk, cublasDsyrk, cublasCsyrk, cublasZsyrk), CUBLAS_OP_T,
         cublas::scalar(alpha), cublas::scalar(beta));
}

INLAY_INSTANTIATE(Syrk);

}  // namespace inlay::codelets
