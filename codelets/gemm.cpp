#include "codelets/gemm.hpp"

#include "codelets/vendor/blas.hpp"

namespace inlay::codelets {

template <class T>
void Gemm<T>::cpu(Block<const T> a, Block<const T> b, Block<T> c) const {
    blas::gemm(alpha, a, b, beta, c);
}

INLAY_INSTANTIATE(Gemm);

}  // namespace inlay::codelets
