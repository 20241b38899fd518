#include "codelets/entrywise/row_norms.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

/// A block takes 32 rows, and each row is shared among 32 threads. `weight(col)` multiplies that
/// column's moduli.
template <class S, class Weight>
__device__ void reduce_rows(Block<const S> a, Index first_row, double* norms, VectorNorm kind,
                            Weight weight) {
    __shared__ double parts[side][side + 1];
    const int local_row = a.row_major ? warp_id() : lane_id();
    const int part = a.row_major ? lane_id() : warp_id();
    const Index row = first_row + local_row;
    double norm = 0;
    if (row < a.rows) {
#pragma unroll 4
        for (Index col = part; col < a.cols; col += side) {
            norm = join_norms(kind, norm, weight(col) * modulus(a(row, col)));
        }
    }
    parts[local_row][part] = norm;
    __syncthreads();
    if (part != 0 || row >= a.rows) return;
    for (int other = 1; other < side; ++other) {
        norm = join_norms(kind, norm, parts[local_row][other]);
    }
    norms[row] = norm;
}

template <class S>
__global__ void __launch_bounds__(side* side)
    find_row_norms(Block<const S> a, double* norms, VectorNorm kind) {
    reduce_rows(a, Index{blockIdx.x} * side, norms, kind, [](Index /*col*/) { return 1.0; });
}

/// Neighbouring blocks take the same rows, and so share them in the L2 cache.
template <class S>
__global__ void __launch_bounds__(side* side)
    find_weighted_sums(Block<const S> a, Block<const double> weights, Block<double> sums) {
    const Index which = blockIdx.x % sums.cols;
    const double* const own = &weights(0, which);
    reduce_rows(a, blockIdx.x / sums.cols * side, &sums(0, which), VectorNorm::one,
                [own](Index col) { return own[col]; });
}

}  // namespace

template <class T>
void RowNorms<T>::cuda(gpu::Stream& stream, Block<const T> a, Block<double> norms) const {
    launch(stream, find_row_norms<Native<T>>, {ceil_div(a.rows, side), side * side}, on_device(a),
           norms.data, kind);
}

template <class T>
void WeightedRowSums<T>::cuda(gpu::Stream& stream, Block<const T> a, Block<const double> weights,
                              Block<double> sums) const {
    launch(stream, find_weighted_sums<Native<T>>, {ceil_div(a.rows, side) * sums.cols, side * side},
           on_device(a), weights, sums);
}

INLAY_INSTANTIATE(WeightedRowSums);
INLAY_INSTANTIATE(RowNorms);

}  // namespace inlay::codelets
