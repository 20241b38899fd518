#pragma once
// Lanes that shared a tiny item would spend most of their time in meeting. So a thread has a whole
// one in shared memory, and its block copies them there and back together.

#include "codelets/batched/lanes.cuh"

namespace inlay::kernel {

constexpr Index largest_tiny = 6;

template <class S, class Work>
__global__ void work_on_tiny_items(Items<S> all, int room, Work work) {
    __shared__ S* addresses[Lanes::smallest_block];
    const Index first = Index(blockIdx.x) * Lanes::smallest_block;
    const int count = int(min(Index{Lanes::smallest_block}, all.count - first));
    const bool has_item = threadIdx.x < count;
    if (has_item) addresses[threadIdx.x] = all[first + threadIdx.x].data;

    // Each thread copies the same entry of several items.
    const int entries = int(all.rows() * all.cols());
    const int length = int(all.like.row_major ? all.cols() : all.rows());
    const int side_by_side = Lanes::smallest_block / entries;
    const int entry = int(threadIdx.x) % entries;
    const int own_first = threadIdx.x < side_by_side * entries ? int(threadIdx.x) / entries : count;
    const Index offset = entry / length * all.like.ld + entry % length;
    S* const staged = dynamic_shared<S>();
    __syncthreads();
#pragma unroll 8
    for (int item = own_first; item < count; item += side_by_side)
        staged[item * room + entry] = addresses[item][offset];
    __syncthreads();
    if (has_item) {
        work(Block<S>{staged + threadIdx.x * room, all.rows(), all.cols(), length,
                      all.like.row_major},
             first + threadIdx.x);
    }
    __syncthreads();
    for (int item = own_first; item < count; item += side_by_side)
        addresses[item][offset] = staged[item * room + entry];
}

inline bool is_tiny(Shape item) {
    return item.entries() > 0 && std::max(item.rows, item.cols) <= largest_tiny;
}

/// Calls `work(item's copy, its number)`. The copy is followed by room for so many more.
template <class T, class Work>
void for_each_tiny_item(gpu::Stream& stream, Items<T> all, const Work& work, int spare_copies = 0) {
    const int room = int((1 + spare_copies) * all.rows() * all.cols()) | 1;
    launch(stream, work_on_tiny_items<Native<T>, Work>,
           Lanes::launch(1, all.count, room * sizeof(T)), on_device(all), room, work);
}

/// A block in shared memory, whose places fit an int.
template <class S>
struct Tiny {
    __device__ explicit Tiny(Block<S> block)
        : data(block.data),
          rows(int(block.rows)),
          cols(int(block.cols)),
          down(int(block.row_stride())),
          right(int(block.col_stride())) {}
    __device__ S& operator()(int row, int col) const { return data[row * down + col * right]; }

    __device__ void swap_rows(int one, int other) const {
#pragma unroll 1
        for (int col = 0; one != other && col < cols; ++col) {
            const S moved = (*this)(one, col);
            (*this)(one, col) = (*this)(other, col);
            (*this)(other, col) = moved;
        }
    }
    /// From this column on.
    __device__ void subtract_row(int target, S factor, int source, int first) const {
#pragma unroll 1
        for (int col = first; col < cols; ++col)
            (*this)(target, col) =
                minus_product((*this)(target, col), factor, (*this)(source, col));
    }

    S* data;
    int rows;
    int cols;
    int down;
    int right;
};

/// It multiplies by the reciprocal, where there is one. Zero divides nothing.
template <class S>
struct Pivot {
    __device__ explicit Pivot(S entry)
        : value(entry), multiplies(has_reciprocal(abs1(entry))), reciprocal(S(1) / entry) {}
    __device__ S divide(S entry) const {
        return multiplies         ? entry * reciprocal
               : abs1(value) == 0 ? entry
                                  : divided_slowly(entry, value);
    }

    S value;
    bool multiplies;
    S reciprocal;
};

}  // namespace inlay::kernel
