#include "codelets/entrywise/largest.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

constexpr Index rows_for_a_block = 8192;

/// Numbers that are not negative are in the order of their bits.
template <class R>
__global__ void raise_to_largest(Block<const R> a, long long* largest) {
    const Index blocks_down = ceil_div(a.rows, rows_for_a_block);
    const Index first = blockIdx.x % blocks_down * rows_for_a_block;
    const Index end = min(a.rows, first + rows_for_a_block);
    const R* const column = a.data + blockIdx.x / blocks_down * a.ld;
    double own = 0;
#pragma unroll 8
    for (Index row = first + threadIdx.x; row < end; row += blockDim.x)
        own = fmax(own, fmin(modulus(column[row]), HUGE_VAL));
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
        own = fmax(own, __shfl_down_sync(all_lanes, own, distance));
    if (lane_id() == 0 && __double_as_longlong(own) > *largest)
        atomicMax(largest, __double_as_longlong(own));
}

}  // namespace

template <class T>
void Largest<T>::cuda(gpu::Stream& stream, Block<const T> a, Block<double> largest) const {
    const Block<const Real<T>> reals = stored_reals(a);
    zero(stream, largest.data, sizeof(double));
    launch(stream, raise_to_largest<Real<T>>, {ceil_div(reals.rows, rows_for_a_block) * reals.cols},
           reals, reinterpret_cast<long long*>(largest.data));
}

INLAY_INSTANTIATE(Largest);

}  // namespace inlay::codelets
