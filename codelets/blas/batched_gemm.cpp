#include "codelets/blas/batched_gemm.hpp"
#include "codelets/entrywise/scale.hpp"

namespace inlay::codelets {

template <class In, class Out>
void StridedGemm<In, Out>::cpu(Block<const In> a, Block<const In> b, Block<Out> c) const {
    for (Index i = 0; i < c.cols; ++i) {
        item.gemm.cpu(at_address(item.a, &a(0, i % a.cols)), at_address(item.b, &b(0, i % b.cols)),
                      at_address(item.c, &c(0, i)));
    }
}

template <class In, class Out>
void ListedGemm<In, Out>::cpu() const {
    const std::vector<void*> addresses = list();
    for (Index i = 0; item.a.cols == 0 && i < count; ++i) {
        Scale<Out>{item.gemm.product.beta}.cpu(at_address(item.c, addresses[2 * count + i]));
    }
    for (Index i = 0; item.a.cols > 0 && i < count; ++i) {
        item.gemm.cpu(at_address(item.a, addresses[i]), at_address(item.b, addresses[count + i]),
                      at_address(item.c, addresses[2 * count + i]));
    }
}

#define INSTANTIATE(In, Out)              \
    template struct StridedGemm<In, Out>; \
    template struct ListedGemm<In, Out>;
INLAY_FOR_EACH_PRODUCT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::codelets
