#include "codelets/entrywise/scale_rows.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

constexpr int scale_threads = 128;

/// A block moves one square through shared memory, so both sides' accesses are contiguous.
template <class From, class To>
__global__ void scale_squares(Block<const double> scales, Block<const From> from, Block<To> to) {
    __shared__ To square[side][side + 1];
    const auto across = unsigned(ceil_div(to.cols, side));
    const Index first_row = Index{blockIdx.x / across} * side;
    const Index first_col = Index{blockIdx.x % across} * side;
    const auto sweep = [&](bool row_major, auto apply) {
#pragma unroll
        for (int line = 0; line < side; line += scale_threads / warp_size) {
            const int row = row_major ? line + warp_id() : lane_id();
            const int col = row_major ? lane_id() : line + warp_id();
            if (first_row + row < to.rows && first_col + col < to.cols)
                apply(square[row][col], first_row + row, first_col + col);
        }
    };
    sweep(from.row_major, [&](To& held, Index row, Index col) {
        round_into(held, scaled(widened(from(row, col)), scales(row, 0)));
    });
    __syncthreads();
    sweep(to.row_major, [&](To held, Index row, Index col) { to(row, col) = held; });
}

}  // namespace

template <class From, class To>
void ScaleRows<From, To>::cuda(gpu::Stream& stream, Block<const double> scales,
                               Block<const From> from, Block<To> to) const {
    launch(stream, scale_squares<Native<From>, Native<To>>,
           {ceil_div(to.rows, side) * ceil_div(to.cols, side), scale_threads}, scales,
           on_device(from), on_device(to));
}

INLAY_INSTANTIATE(ScaleRows);
template struct ScaleRows<double, double>;
template struct ScaleRows<std::complex<double>, std::complex<double>>;

}  // namespace inlay::codelets
