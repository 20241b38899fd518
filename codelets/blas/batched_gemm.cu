#include <algorithm>
#include <numeric>

#include "codelets/blas/batched_gemm.hpp"
#include "codelets/entrywise/scale.hpp"
#include "codelets/vendor/cublas.hpp"

namespace inlay::codelets {

template <class In, class Out>
void StridedGemm<In, Out>::cuda(gpu::Stream& stream, Block<const In> a, Block<const In> b,
                                Block<Out> c) const {
    cublas::GemmCall<In, Out>(item.gemm.product, at_address(item.a, a.data),
                              at_address(item.b, b.data), at_address(item.c, c.data))
        .strided(stream, c.cols, a.cols == 1 ? 0 : a.ld, b.cols == 1 ? 0 : b.ld, c.ld);
}

template <class In, class Out>
void ListedGemm<In, Out>::cuda(gpu::Stream& stream) const {
    const std::vector<void*> addresses = list();
    if (item.a.cols == 0) {
        for (Index i = 0; i < count; ++i)
            Scale<Out>{item.gemm.product.beta}.cuda(stream,
                                                    at_address(item.c, addresses[2 * count + i]));
        return;
    }
    // cuBLAS cannot see the addresses, and takes them to be aligned as well as the sizes are.
    const auto alignment = std::gcd(std::uintptr_t{16}, std::uintptr_t(item.a.cols * sizeof(In)));
    const auto aligned = [&](const void* address) {
        return reinterpret_cast<std::uintptr_t>(address) % alignment == 0;
    };
    if (std::all_of(addresses.begin(), addresses.end(), aligned)) {
        void* const* table = stream.upload(addresses);
        return cublas::GemmCall<In, Out>(item.gemm.product, item.a, item.b, item.c)
            .listed(stream, count, table, table + count, table + 2 * count);
    }
    for (Index i = 0; i < count; ++i) {
        item.gemm.cuda(stream, at_address(item.a, addresses[i]),
                       at_address(item.b, addresses[count + i]),
                       at_address(item.c, addresses[2 * count + i]));
    }
}

#define INSTANTIATE(In, Out)              \
    template struct StridedGemm<In, Out>; \
    template struct ListedGemm<In, Out>;
INLAY_FOR_EACH_PRODUCT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::codelets
