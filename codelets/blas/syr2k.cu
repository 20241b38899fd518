#include "codelets/blas/syr2k.hpp"
#include "codelets/vendor/cublas.hpp"

namespace inlay::codelets {

// cuBLAS sees a row-major C as its transpose, in which A and B have changed places.
template <class T>
void Syr2k<T>::cuda(gpu::Stream& stream, Block<const T> a, Block<const T> b, Block<T> c) const {
    if (c.row_major) std::swap(a, b);
    const auto of_product = cublas::scalar(update.alpha);
    const auto call = [&](auto routine, cublasOperation_t flip, auto of_c) {
        gpu::check(routine(stream.cublas(), cublas::stored_fill(update.triangle, c),
                           a.row_major ? flip : CUBLAS_OP_N, narrow(c.rows), narrow(a.cols),
                           &of_product, cublas::entries(a), narrow(a.ld), cublas::entries(b),
                           narrow(b.ld), &of_c, cublas::entries(c), narrow(c.ld)),
                   "cuBLAS SYR2K");
    };
    if constexpr (is_complex<T>) {
        if (update.hermitian)
            return call(form_for<Real<T>>(cublasCher2k, cublasZher2k), CUBLAS_OP_C,
                        update.beta.real());
    }
    call(form_for<T>(cublasSsyr2k, cublasDsyr2k, cublasCsyr2k, cublasZsyr2k), CUBLAS_OP_T,
         cublas::scalar(update.beta));
}

INLAY_INSTANTIATE(Syr2k);

}  // namespace inlay::codelets
