#pragma once
// A warp's steps on a *band* of 32 rows, of which solves and factorizations are made. A single warp
// takes several cycles for each instruction, so addresses advance by additions.

#include "codelets/vendor/fragment.cuh"

namespace inlay::kernel::bands {

/// A block has as many as have room for their squares of the diagonal in shared memory, and for
/// their flops.
template <class S>
constexpr int most_warps = std::is_floating_point_v<S> ? 8 : 4;

/// A matrix whose steps may be negative, as an upper triangle is a lower one read backwards.
template <class S>
struct Strided {
    S* first;
    Index down;
    Index right;

    static Strided of(Block<S> a, bool rows_backwards, bool cols_backwards) {
        return {&a(rows_backwards ? a.rows - 1 : 0, cols_backwards ? a.cols - 1 : 0),
                rows_backwards ? -a.row_stride() : a.row_stride(),
                cols_backwards ? -a.col_stride() : a.col_stride()};
    }
    [[nodiscard]] __device__ bool by_rows() const { return right == 1 || right == -1; }
    __device__ S& operator()(int row, int col) const { return first[row * down + col * right]; }
};

/// Of a triangle's diagonal. Column first.
template <class S>
using Square = S[side][side + 16 / sizeof(S)];
/// A band in shared memory. Its pitch spreads a fragment's loads over the banks.
template <class S, int Cols>
using Unknowns = S[side][Cols + 2];

/// Calls `visit(row, col, its entry's address)` for a lane's share of the 32 x 32 entries from
/// (`top`, `left`) on. The lanes take neighbours in memory.
template <int Unrolled = side, class Entry, class Visit>
__device__ __forceinline__ void for_each_line(const Strided<Entry>& a, int top, int left,
                                              Visit visit) {
    const int down = a.by_rows() ? 1 : 0;
    int row = down == 1 ? 0 : lane_id();
    int col = down == 1 ? lane_id() : 0;
    Entry* entry = &a(top + row, left + col);
    const Index step = down == 1 ? a.down : a.right;
#pragma unroll Unrolled
    for (int line = 0; line < side; ++line, row += down, col += 1 - down, entry += step)
        visit(row, col, entry);
}

/// In the registers of a warp.
template <class S, int Cols>
struct Band {
    Fragment<S> parts[2][Cols / 8];

    /// Calls `visit(entry, row, col)` for the lane's entries.
    template <class Visit>
    __device__ __forceinline__ void for_each(Visit visit) {
#pragma unroll
        for (int i = 0; i < 4 * (Cols / 4); ++i) {
            const int line = i / (Cols / 4);
            const int col = i % (Cols / 4);
            Fragment<S>& part = parts[line / 2][col / 2];
            visit(line % 2 == 0 ? part.upper[col % 2] : part.lower[col % 2],
                  8 * line + lane_id() / 4, col / 2 * 8 + lane_id() % 4 * 2 + col % 2);
        }
    }
    /// Calls `visit(entry, row, col, address)` for those that A has from (`top`, `left`) on.
    template <class Entry, class Visit>
    __device__ __forceinline__ void for_each_in(const Strided<Entry>& a, int top, int left,
                                                int rows, int cols, Visit visit) {
        Entry* line = &a(top + lane_id() / 4, left + lane_id() % 4 * 2);
        Entry* address = line;
        int passed = 0;
        for_each([&](S& entry, int row, int col) {
            if (row < rows - top && col < cols - left) visit(entry, row, col, address);
            ++passed;
            address = passed % (Cols / 4) == 0
                          ? line += 8 * a.down
                          : address + (passed % 2 == 1 ? a.right : 7 * a.right);
        });
    }
    /// What lies beyond A's rows and columns reads as zero.
    template <class Entry>
    __device__ __forceinline__ void load(const Strided<Entry>& a, int top, int left, int rows,
                                         int cols) {
        for_each([](S& entry, int /*row*/, int /*col*/) { entry = S(0); });
        for_each_in(a, top, left, rows, cols,
                    [](S& entry, int /*row*/, int /*col*/, const S* address) { entry = *address; });
    }
    __device__ __forceinline__ void copy_to(Unknowns<S, Cols>& room) {
        for_each([&](const S& entry, int row, int col) { room[row][col] = entry; });
    }

    /// Subtracts a square times `known`. `load(part, first)` fills a Band with `Depth` of the
    /// square's columns. `known` need be there only after `await`, which runs while they are on
    /// their way.
    template <int Depth, class Load, class Await>
    __device__ __forceinline__ void subtract(Load load, const Unknowns<S, Cols>& known,
                                             Await await) {
#pragma unroll 1
        for (int first = 0; first < side; first += Depth) {
            Band<S, Depth> part;
            load(part, first);
            if (first == 0) await();
#pragma unroll
            for (int k = 0; k < Depth / 8; ++k) {
#pragma unroll
                for (int half = 0; half < 2; ++half)
                    subtract_product(parts[half], part.parts[half][k], known + first + 8 * k);
            }
        }
    }
};

/// Of A's diagonal, or its conjugate. Beyond the triangle's end, the square has the identity's
/// entries. Returns whether its diagonal now has the reciprocals, which keep the division's latency
/// out of the chain.
template <bool Conjugate, class S, int Pitch, class Entry>
__device__ __forceinline__ bool stage(S (&square)[side][Pitch], const Strided<Entry>& a, int top,
                                      int order, bool unit) {
    for_each_line(a, top, top, [&](int row, int col, const S* address) {
        const S entry = row < order - top && col <= row - int(unit) ? *address : S(0);
        square[col][row] = Conjugate ? conjugated(entry) : entry;
    });
    __syncwarp();
    S& place = square[lane_id()][lane_id()];
    const S diagonal = unit || lane_id() >= order - top ? S(1) : place;
    const bool multiplies = __all_sync(all_lanes, has_reciprocal(abs1(diagonal))) != 0;
    place = multiplies && !unit ? S(1) / diagonal : diagonal;
    __syncwarp();
    return multiplies;
}

/// A lane eliminates so many unknowns in registers, with the steps unrolled. With more, a kernel
/// would outgrow the instruction cache.
template <class S>
constexpr int run = std::is_floating_point_v<S> ? side : 8;

/// A run of this lane's column, less the products of the rows above it with `factor(k, row)`.
template <class S, int Pitch, class Factor>
__device__ __forceinline__ void load_run(S (&x)[run<S>], const S (*band)[Pitch], int first,
                                         Factor factor) {
#pragma unroll
    for (int i = 0; i < run<S>; ++i) x[i] = band[first + i][lane_id()];
#pragma unroll 4
    for (int k = 0; k < first; ++k) {
        const S known = band[k][lane_id()];
#pragma unroll
        for (int i = 0; i < run<S>; ++i) x[i] = minus_product(x[i], factor(k, first + i), known);
    }
}

/// For this lane's column. `multiplies` is what `stage` returned.
template <class S, int Pitch>
__device__ __forceinline__ void substitute(const Square<S>& square, S (*band)[Pitch], bool unit,
                                           bool multiplies) {
    if (!multiplies) {
#pragma unroll 1
        for (int k = 0; k < side; ++k) {
            S unknown = band[k][lane_id()];
#pragma unroll 1
            for (int j = 0; j < k; ++j)
                unknown = minus_product(unknown, square[j][k], band[j][lane_id()]);
            band[k][lane_id()] = divided_slowly(unknown, square[k][k]);
        }
        return;
    }
#pragma unroll 1
    for (int first = 0; first < side; first += run<S>) {
        S x[run<S>];
        load_run(x, band, first, [&](int k, int row) { return square[k][row]; });
#pragma unroll
        for (int k = 0; k < run<S>; ++k) {
            const S* const column = square[first + k] + first;
            if (!unit) x[k] = x[k] * column[k];
            band[first + k][lane_id()] = x[k];
#pragma unroll
            for (int i = k + 1; i < run<S>; ++i) x[i] = minus_product(x[i], column[i], x[k]);
        }
    }
}

}  // namespace inlay::kernel::bands
