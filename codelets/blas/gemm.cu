#include "codelets/blas/gemm.hpp"
#include "codelets/vendor/cublas.hpp"

namespace inlay::codelets {

template <class In, class Out>
void Gemm<In, Out>::cuda(gpu::Stream& stream, Block<const In> a, Block<const In> b,
                         Block<Out> c) const {
    const cublas::WithFewerMultiprocessors limit(stream, share_left_free);
    cublas::GemmCall<In, Out>(product, a, b, c).once(stream);
}

#define INSTANTIATE(In, Out) template struct Gemm<In, Out>;
INLAY_FOR_EACH_PRODUCT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::codelets
