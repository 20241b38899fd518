#include <numeric>

#include "codelets/batched/batched_gemm.hpp"
#include "codelets/batched/lanes.cuh"
#include "codelets/vendor/cublas.hpp"

namespace inlay::kernel {
namespace {

template <class S>
__global__ void list_addresses(Items<const S> items, void** table) {
    const Index item = global_thread();
    if (item < items.count) table[item] = const_cast<S*>(items[item].data);
}

template <class T>
void** listed(gpu::Stream& stream, Items<const T> items, void** table) {
    launch(stream, list_addresses<Native<T>>, {ceil_div(items.count, Launch{}.threads)},
           on_device(items), table);
    return table;
}

}  // namespace
}  // namespace inlay::kernel

namespace inlay::codelets {
namespace {

template <class T>
Block<T> item(Items<T> items, Index number) {
    items.table = items.table_on_host;
    return items[number];
}

/// cuBLAS cannot see listed addresses, and takes them to be aligned as well as the sizes are: as
/// the inner size by its manual, and as the leading dimension in practice.
template <class T>
bool is_aligned(Items<T> items, Index inner_size) {
    std::uintptr_t alignment = 1;
    const Index sizes[] = {inner_size, items.like.ld, items.rows(), items.cols()};
    for (const Index size : sizes)
        alignment = std::max(alignment, std::gcd(std::uintptr_t{16}, size * sizeof(T)));
    std::uintptr_t low_bits = 0;
    for (Index i = 0; i < items.count; ++i)
        low_bits |= reinterpret_cast<std::uintptr_t>(item(items, i).data);
    return low_bits % alignment == 0;
}

}  // namespace

template <class In, class Out>
void GemmItems<In, Out>::cuda(BatchWorker on, Items<const In> a, Items<const In> b,
                              Items<Out> c) const {
    if (c.empty()) return;
    gpu::Stream& stream = *on.stream;
    const cublas::GemmCall<In, Out> call(product, item(a, 0), item(b, 0), item(c, 0));
    if (a.table == nullptr && b.table == nullptr && c.table == nullptr)
        return call.strided(stream, c.count, a.stride, b.stride, c.stride);

    if (!is_aligned(a, a.cols()) || !is_aligned(b, a.cols()) || !is_aligned(c, a.cols())) {
        for (Index i = 0; i < c.count; ++i)
            Gemm<In, Out>{product}.cuda(stream, item(a, i), item(b, i), item(c, i));
        return;
    }
    auto* const tables = static_cast<void**>(stream.scratch(3 * c.count * sizeof(void*)));
    call.listed(stream, c.count, kernel::listed<In>(stream, a, tables),
                kernel::listed<In>(stream, b, tables + c.count),
                kernel::listed<Out>(stream, c, tables + 2 * c.count));
}

#define INSTANTIATE(In, Out) template struct GemmItems<In, Out>;
INLAY_FOR_EACH_PRODUCT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::codelets
