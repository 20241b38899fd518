#include "codelets/ldl/update_ldl.hpp"
#include "codelets/vendor/cublas.hpp"

namespace inlay::codelets {

template <class T>
void UpdateLdl<T>::cuda(gpu::Stream& stream, Block<const T> l, Block<const T> w, Block<T> a) const {
    if (a.row_major) return UpdateLdl{opposite(triangle)}.cuda(stream, w, l, a.transposed());
    const auto alpha = cublas::scalar(T(-1));
    const auto beta = cublas::scalar(T(1));
    gpu::check(form_for<T>(cublasSsyrkx, cublasDsyrkx, cublasCsyrkx, cublasZsyrkx)(
                   stream.cublas(), cublas::fill(triangle), CUBLAS_OP_N, narrow(a.rows),
                   narrow(l.cols), &alpha, cublas::entries(l), narrow(l.ld), cublas::entries(w),
                   narrow(w.ld), &beta, cublas::entries(a), narrow(a.ld)),
               "cuBLAS SYRKX");
}

INLAY_INSTANTIATE(UpdateLdl);

}  // namespace inlay::codelets
