#include "codelets/entrywise/copy.hpp"
#include "codelets/lu/swap_rows.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

/// The top rows are only read here, and each row below belongs to one t, so nothing races.
template <class S>
__global__ void lift_pivot_rows(Pivots<const int> pivots, Block<S> tile, Block<S> lifted) {
    for_each_entry(lifted, [&](Index t, Index col) {
        S& source = tile(pivots.source(t), col);
        const S rising = source;
        if (pivots.source(t) >= pivots.count()) source = tile(pivots.filler(t), col);
        lifted(t, col) = rising;
    });
}

}  // namespace

template <class T>
Block<T> SwapRows<T>::cuda_into_scratch(gpu::Stream& stream, Block<const int> pivots,
                                        Block<T> tile) {
    const Block<T> lifted = stream.scratch_block<T>(pivots.rows, tile.cols, tile.row_major);
    launch(stream, lift_pivot_rows<Native<T>>, over_entries(lifted), {pivots}, on_device(tile),
           on_device(lifted));
    return lifted;
}

template <class T>
void SwapRows<T>::cuda(gpu::Stream& stream, Block<const int> pivots, Block<T> tile) const {
    const Block<T> lifted = cuda_into_scratch(stream, pivots, tile);
    Copy<T>::all_of({lifted.rows, lifted.cols}).cuda(stream, lifted, tile);
}

INLAY_INSTANTIATE(SwapRows);

}  // namespace inlay::codelets
