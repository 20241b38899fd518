#include "codelets/eigen/apply_merges.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

template <class R>
__global__ void generate_merge(MergeTable level, Block<R> u, Index row, Index root) {
    for_each_entry(u, [&](Index i, Index j) { u(i, j) = R(level.entry(row + i, root + j)); });
}

/// A block takes a column: it completes the product, and puts its rows back where they came from.
template <class R>
__global__ void return_to_sources(MergeTable level, const int* chosen, Block<R> x, Block<R> work) {
    const Index col = blockIdx.x;
    for (Index row = threadIdx.x; row < x.rows; row += blockDim.x) {
        if (chosen != nullptr) {
            work(row, col) = R(level.any_entry(row, chosen[col]));
        } else if (level.has_deflated(row)) {
            work(row, col) = x(row, col);
        }
    }
    __syncthreads();
#pragma unroll 4
    for (Index row = threadIdx.x; row < x.rows; row += blockDim.x)
        x(level.index(MergeTable::source, row), col) = work(row, col);
}

template <class R>
__global__ void unrotate_columns(MergeTable level, Index rotations, Block<R> x) {
    if (global_thread() < x.cols) level.unrotate(rotations, &x(0, global_thread()));
}

}  // namespace

template <class R>
void ApplyMerges<R>::cuda(gpu::Stream& stream, Block<const double> table, Block<R> x,
                          Block<R> work) const {
    const MergeTable level{table, vectors};
    const auto generate = [&](Block<R> u, Index row, Index root) {
        launch(stream, generate_merge<R>, over_entries(u), level, u, row, root);
    };
    constexpr Index usual_side = 2048;
    if (chosen.empty()) {
        multiply(OnStream{stream}, generate, stream.scratch_block<R>(usual_side, usual_side, false),
                 x, work);
    }
    launch(stream, return_to_sources<R>, {x.cols, 512}, level,
           chosen.empty() ? nullptr : stream.upload(chosen), x, work);
    if (rotations > 0) {
        launch(stream, unrotate_columns<R>, {ceil_div(x.cols, warp_size), warp_size}, level,
               rotations, x);
    }
}

template struct ApplyMerges<float>;
template struct ApplyMerges<double>;

}  // namespace inlay::codelets
