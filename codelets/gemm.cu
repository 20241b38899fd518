#include "codelets/gemm.hpp"
#include "codelets/vendor/cublas.hpp"

namespace inlay::codelets {

template <class T>
void Gemm<T>::cuda(gpu::Stream& stream, Block<const T> a, Block<const T> b, Block<T> c) const {
    cublas::gemm(stream, alpha, a, b, beta, c);
}

INLAY_INSTANTIATE(Gemm);

}  // namespace inlay::codelets
