#include "codelets/batched/batched_gemm.hpp"

namespace inlay::codelets {

template <class In, class Out>
void GemmItems<In, Out>::cpu(BatchWorker /*on*/, Items<const In> a, Items<const In> b,
                             Items<Out> c) const {
    for (Index i = 0; i < c.count; ++i) Gemm<In, Out>{product}.cpu(a[i], b[i], c[i]);
}

#define INSTANTIATE(In, Out) template struct GemmItems<In, Out>;
INLAY_FOR_EACH_PRODUCT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::codelets
