#pragma once
// Substitution with a small triangle, for so many columns that each can have one thread.

#include "codelets/blas/trsv.cuh"

namespace inlay::kernel::by_threads {

constexpr int warps = 4;

/// Two bands of wider entries would not fit in the registers.
template <class S>
constexpr bool takes = sizeof(S) <= 8;

template <class S>
using Square = S[side][side + 16 / sizeof(S)];

/// A warp's 32 columns of B, as bands of 32 rows. A thread holds its column's band in registers.
/// If B is stored by columns, a band is read by rows and then turned, to keep the reads contiguous.
template <class S, bool ByRows>
class Bands {
public:
    __device__ Bands(Block<S> b, trsv::Order at, S (*room)[side + 1])
        : b_(b), at_(at), room_(room) {}

    /// It only asks for the entries. They need a `turn` before they are used.
    __device__ void load(S (&band)[side], int first) const {
#pragma unroll
        for (int i = 0; i < side; ++i)
            band[i] = b_(at_(min(row(first, i), at_.size - 1)), min(col(i), b_.cols - 1));
    }
    __device__ void turn(S (&band)[side]) const {
        if constexpr (!ByRows) {
#pragma unroll
            for (int i = 0; i < side; ++i) room_[i][lane_id()] = band[i];
            __syncwarp();
#pragma unroll
            for (int i = 0; i < side; ++i) band[i] = room_[lane_id()][i];
            __syncwarp();
        }
    }
    __device__ void store(S (&band)[side], int first) const {
        turn(band);
#pragma unroll
        for (int i = 0; i < side; ++i) {
            if (row(first, i) < at_.size && col(i) < b_.cols)
                b_(at_(row(first, i)), col(i)) = band[i];
        }
        __syncwarp();
    }

private:
    __device__ static int row(int first, int i) {
        return first + (ByRows ? i : lane_id());
    }
    __device__ static Index col(int i) {
        return global_thread() + (ByRows ? 0 : i - lane_id());
    }

    Block<S> b_;
    trsv::Order at_;
    S (*room_)[side + 1];
};

/// Column first. Beyond the triangle's end it has the identity's entries.
template <class S>
__device__ void stage(Square<S>& square, Block<const S> a, trsv::Order at, bool unit, int first_row,
                      int first_col) {
    constexpr int count = side / warps;
    const auto place = [&](int entry) {
        const int line = entry * warps + warp_id();
        return a.row_major ? make_int2(line, lane_id()) : make_int2(lane_id(), line);
    };
    S loaded[count];
#pragma unroll
    for (int entry = 0; entry < count; ++entry) {
        const int row = min(first_row + place(entry).x, at.size - 1);
        loaded[entry] = a(at(row), at(min(first_col + place(entry).y, row)));
    }
    __syncthreads();
#pragma unroll
    for (int entry = 0; entry < count; ++entry) {
        const auto [i, k] = place(entry);
        const bool on_diagonal = first_row + i == first_col + k;
        const bool is_used = first_row + i < at.size && !(unit && on_diagonal);
        square[k][i] = is_used ? loaded[entry] : S(on_diagonal ? 1 : 0);
    }
    __syncthreads();
}

/// For the rare diagonal with no reciprocals: this thread's band, where it lies in B.
template <class S>
__device__ void divide_in_place(const Square<S>& square, Block<S> b, trsv::Order at, int first) {
    for (int k = 0; k < min(side, at.size - first) && global_thread() < b.cols; ++k) {
        S& unknown = b(at(first + k), global_thread());
        for (int j = 0; j < k; ++j)
            unknown = minus_product(unknown, square[j][k], b(at(first + j), global_thread()));
        unknown = divided_slowly(unknown, square[k][k]);
    }
    __syncwarp();
}

/// There are few threads to hide memory's latency, so each asks for all of a step's entries at
/// once.
template <class S, bool ByRows>
__global__ void __launch_bounds__(warps* warp_size)
    solve(Block<const S> a, Block<S> b, trsv::Order at, bool unit) {
    __shared__ __align__(16) Square<S> square;
    __shared__ S room_to_turn[ByRows ? 1 : warps * side][side + 1];
    __shared__ S reciprocals[side];
    b.row_major = ByRows;  // as it is, but now known to the compiler
    const Bands<S, ByRows> bands(b, at, room_to_turn + (ByRows ? 0 : warp_id() * side));
    for (int first = 0; first < at.size; first += side) {
        S x[side];
        bands.load(x, first);
        bands.turn(x);
        for (int earlier = 0; earlier < first; earlier += side) {
            S known[side];
            bands.load(known, earlier);
            stage<S>(square, a, at, unit, first, earlier);
            bands.turn(known);
#pragma unroll
            for (int k = 0; k < side; ++k) {
#pragma unroll
                for (int i = 0; i < side; ++i) x[i] = minus_product(x[i], square[k][i], known[k]);
            }
        }
        stage<S>(square, a, at, unit, first, first);
        const S diagonal = square[lane_id()][lane_id()];
        if (warp_id() == 0) reciprocals[lane_id()] = S(1) / diagonal;
        const bool multiplies = __syncthreads_and(has_reciprocal(abs1(diagonal))) != 0;
        if (multiplies) {
#pragma unroll
            for (int k = 0; k < side; ++k) {
                if (!unit) x[k] = x[k] * reciprocals[k];
#pragma unroll
                for (int i = k + 1; i < side; ++i) x[i] = minus_product(x[i], square[k][i], x[k]);
            }
        }
        bands.store(x, first);
        if (!multiplies) divide_in_place<S>(square, b, at, first);
    }
}

}  // namespace inlay::kernel::by_threads
