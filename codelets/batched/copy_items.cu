#include "codelets/batched/copy_items.hpp"
#include "codelets/batched/lanes.cuh"

namespace inlay::kernel {
namespace {

enum class Copying { zeros, bits, multiples };

template <class S, class Factor>
__global__ void copy_items(Items<const S> from, Items<S> to, Copying copying, Factor factor,
                           int lane_count) {
    const Lanes lanes(lane_count, to.count);
    if (!lanes.writes) return;
    const Block<const S> source = from[lanes.unit];
    const Block<S> target = to[lanes.unit];
    for_each_entry(lanes, target, [&](int row, int col) {
        S entry = copying == Copying::zeros ? S(0.0F) : source(row, col);
        if (from.conjugated) entry = conjugated(entry);
        target(row, col) = copying == Copying::multiples ? S(factor * Factor(entry)) : entry;
    });
}

template <class T>
__global__ void swap_items_rows(codelets::SwapItemsRows<T> swaps, Items<const Index> pivots,
                                Items<Native<T>> a) {
    const Index item = global_thread() / a.cols();
    if (item < a.count)
        swaps.swap_in_column(pivots[item].data, pivots.rows(), a[item], global_thread() % a.cols());
}

}  // namespace
}  // namespace inlay::kernel

namespace inlay::codelets {

std::byte* const* upload_table(gpu::Stream& stream, const std::vector<std::byte*>& addresses) {
    return stream.upload(addresses);
}

template <class T>
void CopyItems<T>::cuda(BatchWorker on, Items<const T> from, Items<T> to) const {
    using namespace kernel;
    if (to.empty()) return;
    const Copying copying = factor == Compute<T>(0)   ? Copying::zeros
                            : factor == Compute<T>(1) ? Copying::bits
                                                      : Copying::multiples;
    const int lanes = Lanes::for_rows(to.rows() * to.cols() / 8, 1024);
    launch(*on.stream, copy_items<Native<T>, Native<Compute<T>>>, Lanes::launch(lanes, to.count),
           on_device(from), on_device(to), copying, scalar_on_device(factor), lanes);
}

template <class T>
void SwapItemsRows<T>::cuda(BatchWorker on, Items<const Index> pivots, Items<T> a) const {
    using namespace kernel;
    launch(*on.stream, swap_items_rows<T>, {ceil_div(a.count * a.cols(), Launch{}.threads)}, *this,
           pivots, on_device(a));
}

INLAY_INSTANTIATE_WITH_NARROW(CopyItems);
INLAY_INSTANTIATE(SwapItemsRows);

}  // namespace inlay::codelets
