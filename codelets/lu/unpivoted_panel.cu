#include "codelets/base/runner.hpp"
#include "codelets/lu/unpivoted_panel.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

constexpr int unpivoted_leaf = 128;
constexpr int leaf_threads = 16;  // along each side

__global__ void set_no_swaps(Block<int> table) {
    for_each_entry(table, [&](Index t, Index column) {
        table(t, column) = &table(t, column) == &Pivots<int>{table}.first_zero() ? 0 : int(t);
    });
}

/// A thread keeps every 16th entry of every 16th row in registers. Each step's row and column pass
/// through shared memory.
template <class S>
__global__ void __launch_bounds__(leaf_threads* leaf_threads) factor_square(Block<S> a) {
    constexpr int held = unpivoted_leaf / leaf_threads;
    __shared__ S pivot_rows[2][unpivoted_leaf];  // a thread may be a step ahead of another
    __shared__ S pivot_columns[2][unpivoted_leaf];
    const int x = int(threadIdx.x % leaf_threads);
    const int y = int(threadIdx.x / leaf_threads);
    S own[held][held];
    const auto for_each_held = [&](auto visit) {
#pragma unroll
        for (int i = 0; i < held; ++i) {
#pragma unroll
            for (int j = 0; j < held; ++j)
                visit(own[i][j], i * leaf_threads + x, j * leaf_threads + y);
        }
    };
    for_each_held([&](S& entry, int row, int col) {
        entry = row < a.rows && col < a.cols ? a(row, col) : S(row == col ? 1 : 0);
    });
#pragma unroll
    for (int first = 0; first < held; ++first) {
        for (int k = first * leaf_threads; k < (first + 1) * leaf_threads; ++k) {
            S* const pivot_row = pivot_rows[k % 2];
            S* const pivot_column = pivot_columns[k % 2];
#pragma unroll
            for (int i = first; i < held; ++i) {
                if (x == k % leaf_threads) pivot_row[i * leaf_threads + y] = own[first][i];
                if (y == k % leaf_threads) pivot_column[i * leaf_threads + x] = own[i][first];
            }
            __syncthreads();
            const S reciprocal = S(1) / pivot_row[k];
            // Zeros spare the finished rows and columns, with no test for each entry.
            S multipliers[held];
            S upper[held];
#pragma unroll
            for (int i = first; i < held; ++i) {
                const int row = i * leaf_threads + x;
                const int col = i * leaf_threads + y;
                multipliers[i] = i > first || row > k ? pivot_column[row] * reciprocal : S(0);
                upper[i] = i > first || col > k ? pivot_row[col] : S(0);
            }
#pragma unroll
            for (int i = first; i < held; ++i) {
#pragma unroll
                for (int j = first; j < held; ++j)
                    own[i][j] = minus_product(own[i][j], multipliers[i], upper[j]);
                if (y == k % leaf_threads && i * leaf_threads + x > k)
                    own[i][first] = multipliers[i];
            }
        }
    }
    for_each_held([&](const S& entry, int row, int col) {
        if (row < a.rows && col < a.cols) a(row, col) = entry;
    });
}

}  // namespace

template <class T>
void FactorUnpivotedPanel<T>::cuda(gpu::Stream& stream, Block<T> panel, Block<int> table) const {
    launch(stream, set_no_swaps, over_entries(table), table);
    factor_unpivoted(OnStream{stream}, math, unpivoted_leaf, panel, [&](Block<T> a) {
        launch(stream, factor_square<Native<T>>, {1, leaf_threads * leaf_threads}, on_device(a));
    });
}

template struct FactorUnpivotedPanel<float>;

}  // namespace inlay::codelets
