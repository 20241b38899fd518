#include "codelets/entrywise/row_norms.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

/// A block takes 32 rows, and each row is shared among 32 threads.
template <class S>
__global__ void __launch_bounds__(side* side)
    reduce_rows(Block<const S> a, double* norms, VectorNorm kind) {
    __shared__ double parts[side][side + 1];
    const int local_row = a.row_major ? warp_id() : lane_id();
    const int part = a.row_major ? lane_id() : warp_id();
    const Index row = Index(blockIdx.x) * side + local_row;
    double norm = 0;
    if (row < a.rows) {
#pragma unroll 4
        for (Index col = part; col < a.cols; col += side) {
            norm = join_norms(kind, norm, modulus(a(row, col)));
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

}  // namespace

template <class T>
void RowNorms<T>::cuda(gpu::Stream& stream, Block<const T> a, Block<double> norms) const {
    launch(stream, reduce_rows<Native<T>>, {ceil_div(a.rows, side), side * side}, on_device(a),
           norms.data, kind);
}

INLAY_INSTANTIATE(RowNorms);

}  // namespace inlay::codelets
