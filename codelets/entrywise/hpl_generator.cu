#include "codelets/entrywise/hpl_generator.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

constexpr Index rows_per_thread = 128;  // enough to pay for the jump ahead

/// `both` is as for RoundHpl, or has no data.
template <class T>
__global__ void generate(Block<T> block, Block<const double> both, Index first_row, Index first_col,
                         Index order) {
    const Index col = global_thread() % block.cols;
    const Index begin = global_thread() / block.cols * rows_per_thread;
    const Index on_diagonal = first_col + col - first_row;
    HplSequence sequence(first_row + begin, first_col + col, order);
    for (Index row = begin; row < begin + rows_per_thread && row < block.rows; ++row) {
        double entry = sequence.next();
        if (both.data != nullptr)
            entry = both(row, 0) * (row == on_diagonal ? entry + both(row, 1) : entry);
        block(row, col) = T(entry);
    }
}

template <class T>
void generate_ranges(gpu::Stream& stream, const GenerateHpl<T>& part, Block<const double> both,
                     Block<T> tile) {
    Index row = 0;
    for (const Range& range : part.rows.ranges()) {
        const Index threads = ceil_div(range.size(), rows_per_thread) * tile.cols;
        launch(stream, generate<T>, {ceil_div(threads, Launch{}.threads)},
               tile.row_range(row, range.size()),
               both.data == nullptr ? both : both.row_range(row, range.size()), range.begin,
               part.first_col, part.order);
        row += range.size();
    }
}

/// A warp takes two rows, which share their loads of x. Its lanes take the columns in turn.
__global__ void multiply_generated(MultiplyHpl how, HplSequence::Leap to_next_turn,
                                   Block<const double> x, Block<double> sums) {
    const Index row = global_thread() / warp_size * 2;
    HplSequence sequences[2]{{how.first_row + row, lane_id(), x.rows},
                             {how.first_row + row + 1, lane_id(), x.rows}};
    double own[2]{};
#pragma unroll 4
    for (Index col = lane_id(); col < x.rows; col += warp_size) {
        for (int i = 0; i < 2; ++i) {
            const double entry = sequences[i].next(to_next_turn);
            own[i] = fma(how.of_moduli ? fabs(entry) : entry, x.data[col], own[i]);
        }
    }
    for (int i = 0; i < 2; ++i) {
        for (int distance = warp_size / 2; distance > 0; distance /= 2)
            own[i] += __shfl_down_sync(all_lanes, own[i], distance);
        if (lane_id() == 0 && row + i < sums.rows) sums(row + i, 0) = own[i];
    }
}

__global__ void add_to_diagonal_entries(Block<const double> amounts, Block<double> square) {
    const Index i = global_thread();
    if (i < square.rows) square(i, i) += amounts(i, 0);
}

}  // namespace

template <class T>
void GenerateHpl<T>::cuda(gpu::Stream& stream, Block<T> tile) const {
    generate_ranges(stream, *this, {}, tile);
}

void RoundHpl::cuda(gpu::Stream& stream, Block<const double> both, Block<float> tile) const {
    generate_ranges<float>(stream, *this, both, tile);
}

void MultiplyHpl::cuda(gpu::Stream& stream, Block<const double> x, Block<double> sums) const {
    launch(stream, multiply_generated,
           {ceil_div(ceil_div(sums.rows, 2) * warp_size, Launch{}.threads)}, *this,
           HplSequence::Leap(warp_size * x.rows), x, sums);
}

void RaiseDiagonal::cuda(gpu::Stream& stream, Block<const double> amounts,
                         Block<double> square) const {
    launch(stream, add_to_diagonal_entries, {ceil_div(square.rows, Launch{}.threads)}, amounts,
           square);
}

template struct GenerateHpl<float>;
template struct GenerateHpl<double>;

}  // namespace inlay::codelets
