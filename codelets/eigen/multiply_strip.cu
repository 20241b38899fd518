#include "codelets/eigen/multiply_strip.hpp"
#include "codelets/vendor/cublas.hpp"

namespace inlay::codelets {

template <class T>
void MultiplyStrip<T>::cuda(gpu::Stream& stream, Block<const T> strip, Block<const T> v,
                            Block<T> y) const {
    const auto one = cublas::scalar(T(1));
    gpu::check(form_for<T>(cublasSsymm, cublasDsymm, cublasChemm, cublasZhemm)(
                   stream.cublas(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, narrow(strip.cols),
                   narrow(v.cols), &one, cublas::entries(strip), narrow(strip.ld),
                   cublas::entries(v), narrow(v.ld), &one, cublas::entries(y), narrow(y.ld)),
               "cuBLAS SYMM");
    add_rest(OnStream{stream}, strip, v, y);
}

INLAY_INSTANTIATE(MultiplyStrip);

}  // namespace inlay::codelets
