#include "codelets/trsm.hpp"
#include "codelets/vendor/cublas.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

constexpr Index leaf = 128;
constexpr int side = warp_size;
constexpr int warps = 8;
constexpr int cols_per_warp = 2;
constexpr int cols_per_block = warps * cols_per_warp;

/// An upper triangle is a lower one read backwards.
struct Order {
    int size;
    bool backwards;

    __device__ int operator()(int step) const { return backwards ? size - 1 - step : step; }
};

template <class S>
__device__ void stage_square(S (&square)[side][side + 1], Block<const S> a, Order at, int first_row,
                             int first_col) {
    __syncthreads();
#pragma unroll
    for (int line = 0; line < side; line += warps) {
        const int i = a.row_major ? line + warp_id() : lane_id();
        const int j = a.row_major ? lane_id() : line + warp_id();
        const bool inside = first_row + i < at.size && first_col + j <= first_row + i;
        square[j][i] = inside ? a(at(first_row + i), at(first_col + j)) : S(0);
    }
    __syncthreads();
}

/// A warp takes its columns through the triangle 32 rows at a time, one row to a lane.
template <class S>
__global__ void substitute(Block<const S> a, Block<const S> source, Block<S> b, Order at, bool unit,
                           const S* needed) {
    if (needed != nullptr && abs1(*needed) == 0) return;
    __shared__ S square[side][side + 1];  // column, then row
    const int lane = lane_id();
    const Index first_col = Index(blockIdx.x) * cols_per_block + warp_id() * cols_per_warp;
    const auto load = [&](const auto& block, int row, S(&values)[cols_per_warp]) {
#pragma unroll
        for (int c = 0; c < cols_per_warp; ++c) {
            const bool inside = row < at.size && first_col + c < b.cols;
            values[c] = inside ? block(at(row), first_col + c) : S(0);
        }
    };
    for (int first = 0; first < at.size; first += side) {
        S x[cols_per_warp];
        load(source, first + lane, x);
        for (int earlier = 0; earlier < first; earlier += side) {
            S solved[cols_per_warp];
            load(b, earlier + lane, solved);
            stage_square(square, a, at, first, earlier);
#pragma unroll 8
            for (int k = 0; k < side; ++k) {
#pragma unroll
                for (int c = 0; c < cols_per_warp; ++c) {
                    x[c] = minus_product(x[c], square[k][lane], from_lane(solved[c], k));
                }
            }
        }
        stage_square(square, a, at, first, first);
        // Multiplying keeps the division's latency out of the chain, where it is safe.
        const S diagonal = square[lane][lane];
        const bool multiply = has_reciprocal(abs1(diagonal));
        const S reciprocal = unit ? S(1) : S(1) / diagonal;
        for (int k = 0; k < min(side, at.size - first); ++k) {
#pragma unroll
            for (int c = 0; c < cols_per_warp; ++c) {
                if (!unit && lane == k) {
                    if (multiply) {
                        x[c] = x[c] * reciprocal;
                    } else {
                        x[c] = x[c] / diagonal;
                    }
                }
                const S known = from_lane(x[c], k);
                if (lane > k) x[c] = minus_product(x[c], square[k][lane], known);
            }
        }
#pragma unroll
        for (int c = 0; c < cols_per_warp; ++c) {
            if (first + lane < at.size && first_col + c < b.cols) {
                b(at(first + lane), first_col + c) = x[c];
            }
        }
    }
}

}  // namespace

template <class T>
void Trsm<T>::cuda_if(gpu::Stream& stream, const T* needed, Block<const T> a, Block<const T> source,
                      Block<T> b) const {
    launch(stream, substitute<Scalar<T>>, {ceil_div(b.cols, cols_per_block), warps * warp_size},
           on_device(a), on_device(source), on_device(b),
           Order{narrow(a.rows), triangle == Triangle::upper}, diagonal == Diagonal::unit,
           reinterpret_cast<const Scalar<T>*>(needed));
}

template <class T>
void Trsm<T>::cuda(gpu::Stream& stream, Block<const T> a, Block<T> b) const {
    solve_by_halves(
        triangle, leaf, a, b,
        [&](Block<const T> small, Block<T> rhs) { cuda_if(stream, nullptr, small, rhs, rhs); },
        [&](Block<const T> off, Block<const T> x, Block<T> rhs) {
            cublas::gemm(stream, T(-1), off, x, T(1), rhs);
        });
}

INLAY_INSTANTIATE(Trsm);

}  // namespace inlay::codelets
