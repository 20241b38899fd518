// One kernel factors a square, as tiles of 32 x 32. A block has one row of tiles, and its warps
// take them in turn. Each subtracts the products to its left as they become known, and then solves.

#include "codelets/base/runner.hpp"
#include "codelets/blas/band.cuh"
#include "codelets/cholesky/factor_cholesky.hpp"

namespace inlay::codelets {
namespace {

using namespace kernel;

/// A tile is held as its transpose, so that a lane solves for one of its rows.
template <class S>
using Transposed = bands::Unknowns<S, side>;

/// In global memory. It starts as zeros.
struct Progress {
    static constexpr int most_rows = 32;
    int rows_dealt;  ///< In the order that blocks start, so that none waits for one that cannot
                     ///< run.
    int tiles_done[most_rows];

    __device__ void await(int row, int tiles) const {
        while (done_in(row) < tiles) {
        }
    }
    [[nodiscard]] __device__ int done_in(int row) const {
        int done = 0;
        asm volatile("ld.acquire.gpu.s32 %0, [%1];"
                     : "=r"(done)
                     : "l"(tiles_done + row)
                     : "memory");
        return done;
    }
    __device__ void post(int row, int tiles) {
        __syncwarp();
        if (lane_id() == 0)
            asm volatile("st.release.gpu.s32 [%0], %1;" ::"l"(tiles_done + row), "r"(tiles)
                         : "memory");
    }
};

/// To shared memory, or a zero if the entry is not `inside`. Through registers, of which few are
/// free here, each load would wait for the one before.
template <class S>
__device__ __forceinline__ void start_copy(S& to, const S* from, bool inside) {
    if constexpr (std::is_floating_point_v<S>) {
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(
                         unsigned(__cvta_generic_to_shared(&to))),
                     "l"(from), "n"(sizeof(S)), "r"(inside ? int(sizeof(S)) : 0)
                     : "memory");
    } else {
        start_copy(to.re, &from->re, inside);
        start_copy(to.im, &from->im, inside);
    }
}

/// A lane has one row. What lies above the diagonal is of no use, and affects nothing.
template <class S>
__device__ __forceinline__ void factor_tile(Transposed<S>& tile) {
    constexpr int run = bands::run<S>;
#pragma unroll 1
    for (int first = 0; first < side; first += run) {
        S x[run];
        bands::load_run(x, tile, first, [&](int k, int row) { return conjugated(tile[k][row]); });
#pragma unroll
        for (int k = 0; k < run; ++k) {
            S* const column = tile[first + k];
            const auto pivot = from_lane(real_part(x[k]), first + k);
            const S entry = scaled(x[k], rsqrt(pivot));
            column[lane_id()] = lane_id() == first + k ? S(pivot) : entry;
            __syncwarp();
#pragma unroll
            for (int j = k + 1; j < run; ++j)
                x[j] = minus_product(x[j], entry, conjugated(column[first + j]));
        }
    }
    __syncwarp();
    S& diagonal = tile[lane_id()][lane_id()];
    if (real_part(diagonal) > 0) diagonal = S(sqrt(real_part(diagonal)));
}

/// Its dynamic shared memory has a Square, and then a Transposed for each warp.
template <class S>
__global__ void __launch_bounds__(bands::most_warps<S>* warp_size)
    factor_tiles(bands::Strided<S> a, int order, Progress* progress) {
    extern __shared__ __align__(16) std::uint8_t room_for_tiles[];
    __shared__ int dealt;
    auto& square =
        *reinterpret_cast<bands::Square<S>*>(room_for_tiles);  // one warp solves at a time
    auto* const tiles = reinterpret_cast<Transposed<S>*>(&square + 1);
    Transposed<S>& tile = tiles[warp_id()];
    if (threadIdx.x == 0) dealt = atomicAdd(&progress->rows_dealt, 1);
    __syncthreads();
    const int own = dealt;
    const int top = own * side;
    const auto stage_tile = [&](int left) {
        __syncwarp();
        bands::for_each_line<4>(a, top, left, [&](int row, int col, const S* address) {
            start_copy(tile[col][row], address, row < order - top && col <= row + top - left);
        });
        asm volatile("cp.async.wait_all;" ::: "memory");
        __syncwarp();
    };
    // The diagonal's warp takes the last tile from its neighbour's shared memory, when they meet.
    const auto meet_neighbour = [] { __barrier_sync_count(1, 2 * warp_size); };
    constexpr int depth = std::is_floating_point_v<S>
                              ? side
                              : 4 * side / int(sizeof(S));  // what the registers have room for

    for (int j = warp_id(); j <= own; j += warp_count()) {
        bands::Band<S, side> sum;
        stage_tile(j * side);
        sum.for_each([&](S& entry, int row, int col) { entry = tile[row][col]; });
        for (int k = 0; k < j; ++k) {
            const bool is_last = k + 1 == own;
            const Transposed<S>& known = is_last ? tiles[k % warp_count()] : tile;
            is_last ? meet_neighbour() : progress->await(j, k + 1);
            const auto load = [&](auto& part, int first) {
                if (is_last) {
                    part.for_each(
                        [&](S& entry, int row, int col) { entry = known[first + col][row]; });
                } else {
                    part.load(a, j * side, k * side + first, order, order);
                }
                part.for_each(
                    [](S& entry, int /*row*/, int /*col*/) { entry = conjugated(entry); });
            };
            sum.template subtract<depth>(load, known, [&] {
                if (is_last) return;
                progress->await(own, k + 1);
                stage_tile(k * side);
            });
        }
        __syncwarp();
        sum.copy_to(tile);
        __syncwarp();
        if (j == own) {
            factor_tile<S>(tile);
        } else {
            progress->await(j, j + 1);
            bands::substitute(square, tile, false,
                              bands::stage<true>(square, a, j * side, order, false));
        }
        __syncwarp();
        if (j + 1 == own) meet_neighbour();
        bands::for_each_line(a, top, j * side, [&](int row, int col, S* address) {
            if (row < order - top && col <= row + top - j * side) *address = tile[col][row];
        });
        if (j == own) progress->await(own, own);
        progress->post(own, j + 1);
    }
}

}  // namespace

template <class T>
void FactorCholesky<T>::cuda(gpu::Stream& stream, Block<T> a) const {
    using S = Native<T>;
    constexpr int warps = bands::most_warps<S>;
    // With more tiles for a warp, their products would hold up the diagonal.
    constexpr Index largest = Index{Progress::most_rows} / 8 * warps * side;
    cholesky_by_halves(OnStream{stream}, largest, a, [&](Block<T> leaf) {
        auto* const progress = static_cast<Progress*>(stream.scratch(sizeof(Progress)));
        zero(stream, progress, sizeof *progress);
        launch(stream, factor_tiles<S>,
               {ceil_div(leaf.rows, side), warps * warp_size,
                sizeof(bands::Square<S>) + warps * sizeof(Transposed<S>)},
               bands::Strided<S>::of(on_device(leaf), false, false), narrow(leaf.rows), progress);
    });
}

INLAY_INSTANTIATE(FactorCholesky);

}  // namespace inlay::codelets
