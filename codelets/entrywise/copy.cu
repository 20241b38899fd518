#include "codelets/entrywise/copy.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

constexpr int copy_threads = 256;

/// As many runs of rows as fit among a kernel's parameters, which need no transfer of their own.
struct RowMap {
    static constexpr int capacity = 256;
    int count;
    int end[capacity];  // rows in this run and those before it
    int from_end[capacity];
    int to_end[capacity];

    [[nodiscard]] __device__ int run_of(int row) const {
        int low = 0;
        for (int high = count - 1; low < high;) {
            const int middle = (low + high) / 2;
            if (row < end[middle]) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }
};

/// A block moves one square through shared memory, so both sides' accesses are contiguous.
template <class S>
__global__ void copy_squares(Block<const S> from, Block<S> to, const __grid_constant__ RowMap map,
                             bool add, bool conjugate) {
    __shared__ S square[side][side + 1];
    __shared__ int from_row[side];
    __shared__ int to_row[side];
    const Index squares_across = ceil_div(to.cols, side);
    const int first_row = int(blockIdx.x / squares_across) * side;
    const Index first_col = blockIdx.x % squares_across * side;
    const int height = min(side, map.end[map.count - 1] - first_row);
    if (int(threadIdx.x) < height) {
        const int row = first_row + int(threadIdx.x);
        const int run = map.run_of(row);
        from_row[threadIdx.x] = map.from_end[run] + row - map.end[run];
        to_row[threadIdx.x] = map.to_end[run] + row - map.end[run];
    }
    const auto sweep = [&](bool row_major, auto apply) {
        __syncthreads();
#pragma unroll
        for (int line = 0; line < side; line += copy_threads / warp_size) {
            const int row = row_major ? line + warp_id() : lane_id();
            const int col = row_major ? lane_id() : line + warp_id();
            if (row < height && first_col + col < to.cols) apply(row, col);
        }
    };
    sweep(from.row_major,
          [&](int row, int col) { square[row][col] = from(from_row[row], first_col + col); });
    sweep(to.row_major, [&](int row, int col) {
        const S value = conjugate ? conjugated(square[row][col]) : square[row][col];
        S& target = to(to_row[row], first_col + col);
        target = add ? target + value : value;
    });
}

}  // namespace

template <class T>
void Copy<T>::cuda(gpu::Stream& stream, Block<const T> from, Block<T> to) const {
    if (cols.size() > rows.size()) {
        return Copy{cols, rows, merge, conjugate}.cuda(stream, from.transposed(), to.transposed());
    }
    for (std::size_t first = 0; first < rows.size(); first += RowMap::capacity) {
        RowMap map{};
        int height = 0;
        for (; map.count < RowMap::capacity && first + map.count < rows.size(); ++map.count) {
            const Run& run = rows[first + map.count];
            map.end[map.count] = height += narrow(run.length);
            map.from_end[map.count] = narrow(run.from + run.length);
            map.to_end[map.count] = narrow(run.to + run.length);
        }
        for (const Run& col : cols) {
            launch(stream, copy_squares<Native<T>>,
                   {ceil_div(height, side) * ceil_div(col.length, side), copy_threads},
                   on_device(from.sub(0, col.from, from.rows, col.length)),
                   on_device(to.sub(0, col.to, to.rows, col.length)), map, merge == Merge::add,
                   conjugate);
        }
    }
}

INLAY_INSTANTIATE_WITH_NARROW(Copy);
template struct Copy<int>;

}  // namespace inlay::codelets
