#include "codelets/base/thin_gemm.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

namespace inlay::codelets {
namespace {

constexpr Index widest_thin = 512;
constexpr Index deepest_pass = 384;
constexpr Index cache_line = 64;

/// Brings a block to the L2 cache a line at a time. A burst of prefetches would take all of the
/// core's fill buffers, and stall the arithmetic for as long as memory takes to answer.
class Prefetcher {
public:
    template <class T>
    explicit Prefetcher(Block<T> block)
        : run_(reinterpret_cast<const std::byte*>(block.data)),
          run_bytes_((block.row_major ? block.cols : block.rows) * Index{sizeof(T)}),
          stride_(block.ld * Index{sizeof(T)}),
          runs_(run_bytes_ == 0   ? 0
                : block.row_major ? block.rows
                                  : block.cols) {}

    [[gnu::always_inline]] void advance() {
        if (runs_ == 0) return;
        done_ = std::min(done_ + cache_line, run_bytes_);
        __builtin_prefetch(run_ + done_ - 1, 0, 2);
        if (done_ < run_bytes_) return;
        done_ = 0;
        run_ += stride_;
        --runs_;
    }

private:
    const std::byte* run_;  // the row or column in hand, whichever is contiguous
    Index run_bytes_;
    Index stride_;
    Index runs_;
    Index done_ = 0;
};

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

    [[gnu::always_inline]] static void add_outer_product(const T* left, const T* strip,
                                                         Vector (&sums)[Rows][Vectors]) {
        constexpr int steps_ahead = 8;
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
            for (int j = 0; j < Vectors; ++j) sums[i][j] += left[i] * right[j];
        }
    }

    [[gnu::always_inline]] static void add_product(const T* band, const T* strip, Index depth,
                                                   Block<T> c, Prefetcher& next_a,
                                                   Prefetcher& next_c) {
        constexpr int steps = 4;  // for each line that is prefetched
        Vector sums[Rows][Vectors] = {};
        for (Index k = steps; k <= depth; k += steps) {
            (k % (2 * steps) == 0 ? next_a.advance() : next_c.advance());
#pragma GCC unroll 4
            for (int step = 0; step < steps; ++step, band += Rows, strip += cols)
                add_outer_product(band, strip, sums);
        }
        for (Index k = 0; k < depth % steps; ++k, band += Rows, strip += cols)
            add_outer_product(band, strip, sums);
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
        pack_strips(alpha, b, strips);
        for (Index row = 0; row < c.rows; row += Rows) {
            const Index height = std::min<Index>(Rows, c.rows - row);
            pack_band(a.row_range(row, height), band);
            const Index coming = std::min<Index>(Rows, c.rows - row - height);
            Prefetcher next_a(a.row_range(row + height, coming));
            Prefetcher next_c(c.row_range(row + height, coming));
            for (Index col = 0; col < c.cols; col += cols) {
                add_product(band, strips + col * b.rows, b.rows,
                            c.sub(row, col, height, std::min<Index>(cols, c.cols - col)), next_a,
                            next_c);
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

/// Null once the thread's objects are gone, as they are for a call from an exit handler.
Strips* strips_of_thread() {
    thread_local bool gone = false;
    struct Owner {
        std::unique_ptr<Strips> strips = std::make_unique_for_overwrite<Strips>();
        ~Owner() { gone = true; }
    };
    if (gone) return nullptr;
    thread_local const Owner owner;
    return owner.strips.get();
}

}  // namespace

template <class T>
bool add_thin_product(T alpha, Block<const T> a, Block<const T> b, Block<T> c) {
    static const Pass<T> pass = pass_for_this_processor<T>();
    constexpr Index narrowest = 32;
    if (pass == nullptr || !c.row_major || c.cols < narrowest || c.cols > widest_thin ||
        c.rows < c.cols)
        return false;
    Strips* const strips = strips_of_thread();
    if (strips == nullptr) return false;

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
