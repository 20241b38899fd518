#include "codelets/lu/permute_rows.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

template <class S>
__global__ void lift_or_drop(Block<S> tile, Block<S> lifted, const RowMove* moves, bool lift) {
    for_each_entry(lifted, [&](Index i, Index col) {
        if (lift) {
            lifted(i, col) = tile(moves[i].from, col);
        } else {
            tile(moves[i].to, col) = lifted(i, col);
        }
    });
}

}  // namespace

template <class T>
void PermuteRows<T>::cuda(gpu::Stream& stream, Block<T> tile) const {
    const Index count = std::ssize(*moves);
    if (count == 0) return;
    const RowMove* table = stream.upload(*moves);
    const Index group = std::max<Index>(1, gpu::usual_scratch / 2 / sizeof(T) / count);
    for (Index col = 0; col < tile.cols; col += group) {
        const Block<T> part = tile.sub(0, col, tile.rows, std::min(group, tile.cols - col));
        const Block<T> lifted =
            stream.scratch_block<T>(count, part.cols, tile.row_major && part.cols >= 16);
        for (const bool lift : {true, false}) {
            launch(stream, lift_or_drop<Native<T>>, over_entries(lifted), on_device(part),
                   on_device(lifted), table, lift);
        }
    }
}

INLAY_INSTANTIATE(PermuteRows);

}  // namespace inlay::codelets
