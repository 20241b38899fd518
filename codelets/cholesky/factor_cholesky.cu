#include "codelets/base/runner.hpp"
#include "codelets/cholesky/factor_cholesky.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

/// The threads stand in a square of this side, and each holds one entry of every such square.
constexpr int grid_side = 16;
template <class S>
constexpr int squares_along = sizeof(S) > 8 ? 4 : 8;

/// The triangle stays in registers. Each column passes once through shared memory.
template <class S>
__global__ void __launch_bounds__(grid_side* grid_side) factor_in_registers(Block<S> a) {
    constexpr int count = squares_along<S>;
    __shared__ S columns[2][count * grid_side];  // by turns, so that a column needs one barrier
    const int own_row = int(threadIdx.x) % grid_side;
    const int own_col = int(threadIdx.x) / grid_side;
    const int order = int(a.rows);
    S held[count][count];
    const auto each_entry = [&](auto visit) {
#pragma unroll
        for (int j = 0; j < count; ++j) {
#pragma unroll
            for (int i = j; i < count; ++i) {
                const int row = i * grid_side + own_row;
                const int col = j * grid_side + own_col;
                visit(held[i][j], row, col, row < order && col <= row);
            }
        }
    };
    each_entry(
        [&](S& entry, int row, int col, bool inside) { entry = inside ? a(row, col) : S(0); });
#pragma unroll
    for (int square = 0; square < count; ++square) {
        for (int step = 0; step < min(grid_side, order - square * grid_side); ++step) {
            S* const column = columns[step % 2];
            if (own_col == step) {
#pragma unroll
                for (int i = square; i < count; ++i)
                    column[i * grid_side + own_row] = held[i][square];
            }
            __syncthreads();
            const auto pivot = real_part(column[square * grid_side + step]);
            const auto reciprocal = rsqrt(pivot);
            S left[count];
#pragma unroll
            for (int i = square; i < count; ++i)
                left[i] = scaled(column[i * grid_side + own_row], reciprocal);
#pragma unroll
            for (int j = square; j < count; ++j) {
                if (j == square && own_col <= step) continue;
                const S right = conjugated(scaled(column[j * grid_side + own_col], reciprocal));
#pragma unroll
                for (int i = j; i < count; ++i)
                    held[i][j] = minus_product(held[i][j], left[i], right);
            }
            if (own_col != step) continue;
#pragma unroll
            for (int i = square; i < count; ++i) held[i][square] = left[i];
            if (own_row == step) held[square][square] = S(pivot);
        }
    }
    each_entry([&](S entry, int row, int col, bool inside) {
        if (!inside) return;
        const bool has_root = row == col && real_part(entry) > 0;
        a(row, col) = has_root ? S(sqrt(real_part(entry))) : entry;
    });
}

}  // namespace

template <class T>
void FactorCholesky<T>::cuda(gpu::Stream& stream, Block<T> a) const {
    using S = Native<T>;
    cholesky_by_halves(OnStream{stream}, squares_along<S> * grid_side, a, [&](Block<T> leaf) {
        launch(stream, factor_in_registers<S>, {1, grid_side * grid_side}, on_device(leaf));
    });
}

INLAY_INSTANTIATE(FactorCholesky);

}  // namespace inlay::codelets
