#include "codelets/thin_gemm.hpp"

#include <algorithm>
#include <array>

#include <cstring>
#include <memory>

namespace inlay::codelets {
namespace {

constexpr Index widest_thin = 512;
constexpr Index deepest_pass = 384;
constexpr Index cache_line = 64;

/// Keeps `Rows` x `Vectors` registers of C. All of it inlines into a function built for the
/// instruction set, so it needs no intrinsics.
template <class T, int VectorBytes, int Rows, int Vectors>
struct ThinGemm {
    using Vector [[gnu::vector_size(VectorBytes)]] = T;
    static constexpr int lanes = VectorBytes / sizeof(T);
    static constexpr int cols = Vectors * lanes;

    /// B becomes strips of `cols` columns, each contiguous, the last padded with zeros.
    [[gnu::always_inline]] static void pack_strips(T alpha, Block<const T> b, T* packed) {
        for (Index first = 0; first < b.cols; first += cols) {
            const Index width = std::min<Index>(cols, b.cols - first);
            for (Index k = 0; k < b.rows; ++k, packed += cols) {
                if (b.row_major && width == cols) {
                    const T* row = &b(k, first);
                    for (int j = 0; j < cols; ++j) packed[j] = alpha * row[j];
                } else {
                    for (int j = 0; j < cols; ++j)
                        packed[j] = j < width ? alpha * b(k, first + j) : 0;
                }
            }
        }
    }

    [[gnu::always_inline]] static void pack_band(Block<const T> a, T* packed) {
        if (!a.row_major && a.rows == Rows) {
            for (Index k = 0; k < a.cols; ++k) {
                std::memcpy(packed + k * Rows, a.data + k * a.ld, Rows * sizeof(T));
            }
            return;
        }
        for (int i = 0; i < Rows; ++i) {
            const T* row = &a(std::min<Index>(i, a.rows - 1), 0);
            for (Index k = 0; k < a.cols; ++k) packed[k * Rows + i] = row[k * a.col_stride()];
        }
    }

    /// One of `parts` equal shares of a block's cache lines, on their way to the L2 cache.
    [[gnu::always_inline]] static void prefetch_part(Block<const T> a, Index part, Index parts) {
        constexpr Index line = cache_line / sizeof(T);
        const Index share =
            a.row_major ? round_up(ceil_div(a.cols, parts), line) : ceil_div(a.cols, parts);
        const Index end = std::min(a.cols, (part + 1) * share);
        for (Index col = part * share; col < end; col += a.row_major ? line : 1) {
            for (Index row = a.row_major ? 0 : a.rows - 1; row < a.rows; ++row) {
                __builtin_prefetch(&a(row, col), 0, 2);
            }
        }
    }

    [[gnu::always_inline]] static void add_product(const T* band, const T* strip, Index depth,
                                                   Block<T> c) {
        constexpr int steps_ahead = 8;
        Vector sums[Rows][Vectors] = {};
#pragma GCC unroll 4
        for (Index k = 0; k < depth; ++k, band += Rows, strip += cols) {
            Vector right[Vectors];
#pragma GCC unroll 8
            for (int j = 0; j < Vectors; ++j) {
                std::memcpy(&right[j], strip + j * lanes, VectorBytes);
                if (j * VectorBytes % cache_line == 0)
                    __builtin_prefetch(strip + steps_ahead * cols + j * lanes);
            }
#pragma GCC unroll 16
            for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 8
                for (int j = 0; j < Vectors; ++j) sums[i][j] += band[i] * right[j];
            }
        }
        const bool whole = c.rows == Rows && c.cols == cols;
        T edge[Rows][cols];
#pragma GCC unroll 16
        for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 8
            for (int j = 0; j < Vectors; ++j) {
                T* const target = (whole ? c.data + i * c.ld : edge[i]) + j * lanes;
                Vector entries{};
                if (whole) std::memcpy(&entries, target, VectorBytes);
                entries += sums[i][j];
                std::memcpy(target, &entries, VectorBytes);
            }
        }
        for (Index i = 0; !whole && i < c.rows; ++i) {
            for (Index j = 0; j < c.cols; ++j) c(i, j) += edge[i][j];
        }
    }

    [[gnu::always_inline]] static void run(T alpha, Block<const T> a, Block<const T> b, Block<T> c,
                                           T* strips) {
        alignas(cache_line) T band[deepest_pass * Rows];
        const Index parts = ceil_div(c.cols, cols);
        pack_strips(alpha, b, strips);
        for (Index row = 0; row < c.rows; row += Rows) {
            const Index height = std::min<Index>(Rows, c.rows - row);
            pack_band(a.row_range(row, height), band);
            for (Index part = 0; part < parts; ++part) {
                if (row + 2 * Rows <= c.rows) {
                    prefetch_part(a.row_range(row + Rows, Rows), part, parts);
                    prefetch_part(c.row_range(row + Rows, Rows), part, parts);
                }
                const Index col = part * cols;
                add_product(band, strips + col * b.rows, b.rows,
                            c.sub(row, col, height, std::min<Index>(cols, c.cols - col)));
            }
        }
    }
};

template <class T>
using Pass = void (*)(T, Block<const T>, Block<const T>, Block<T>, T*);

#ifdef __x86_64__
template <class T>
[[gnu::target("avx512f,fma")]] void pass_on_avx512(T alpha, Block<const T> a, Block<const T> b,
                                                   Block<T> c, T* strips) {
    ThinGemm<T, 64, 8, 3>::run(alpha, a, b, c, strips);
}

template <class T>
[[gnu::target("avx2,fma")]] void pass_on_avx2(T alpha, Block<const T> a, Block<const T> b,
                                              Block<T> c, T* strips) {
    ThinGemm<T, 32, 6, 2>::run(alpha, a, b, c, strips);
}
#endif

template <class T>
Pass<T> pass_for_this_processor() {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) return pass_on_avx512<T>;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return pass_on_avx2<T>;
#endif
    return nullptr;
}

/// Each thread's own, with room for the padding and for prefetching past the end.
struct alignas(cache_line) Strips {
    std::array<double, (deepest_pass + 8) * (widest_thin + 24)> entries;
};

}  // namespace

template <class T>
bool add_thin_product(T alpha, Block<const T> a, Block<const T> b, Block<T> c) {
    static const Pass<T> pass = pass_for_this_processor<T>();
    constexpr Index narrowest = 32;
    if (pass == nullptr || !c.row_major || c.cols < narrowest || c.cols > widest_thin ||
        c.rows < c.cols)
        return false;
    thread_local const std::unique_ptr<Strips> strips(new Strips);

    const Index depth = ceil_div(a.cols, ceil_div(a.cols, deepest_pass));
    for (Index k = 0; k < a.cols; k += depth) {
        const Index count = std::min(depth, a.cols - k);
        pass(alpha, a.sub(0, k, a.rows, count), b.row_range(k, count), c,
             reinterpret_cast<T*>(strips->entries.data()));
    }
    return true;
}

template bool add_thin_product(float, Block<const float>, Block<const float>, Block<float>);
template bool add_thin_product(double, Block<const double>, Block<const double>, Block<double>);

}  // namespace inlay::codelets
