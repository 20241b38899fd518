#include "codelets/entrywise/hpl_generator.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

constexpr Index rows_per_thread = 128;  // enough to pay for the jump ahead

template <class T>
__global__ void generate(Block<T> block, Index first_row, Index first_col, Index order) {
    const Index col = global_thread() % block.cols;
    const Index begin = global_thread() / block.cols * rows_per_thread;
    HplSequence sequence(first_row + begin, first_col + col, order);
    for (Index row = begin; row < begin + rows_per_thread && row < block.rows; ++row) {
        block(row, col) = T(sequence.next());
    }
}

__global__ void set_diagonal(RaiseDiagonal how, Block<const double> amounts, Block<double> square) {
    const Index i = global_thread();
    if (i < square.rows) square(i, i) = how.raised(square(i, i), amounts(i, 0));
}

}  // namespace

void RaiseDiagonal::cuda(gpu::Stream& stream, Block<const double> amounts,
                         Block<double> square) const {
    launch(stream, set_diagonal, {ceil_div(square.rows, Launch{}.threads)}, *this, amounts, square);
}

template <class T>
void GenerateHpl<T>::cuda(gpu::Stream& stream, Block<T> tile) const {
    Index row = 0;
    for (const Range& range : rows.ranges()) {
        const Index threads = ceil_div(range.size(), rows_per_thread) * tile.cols;
        launch(stream, generate<T>, {ceil_div(threads, Launch{}.threads)},
               tile.row_range(row, range.size()), range.begin, first_col, order);
        row += range.size();
    }
}

template struct GenerateHpl<float>;
template struct GenerateHpl<double>;

}  // namespace inlay::codelets
