#pragma once
// A codelet is a struct with
//   static constexpr const char* name;
//   Cost cost(Shape...) const;                   // of its operands
//   void cpu(Block<T>...) const;                 // Block<const T> for those that it only reads
//   void cuda(gpu::Stream&, Block<T>...) const;  // optional: queues its work, and does not wait
// A body reports an error by throwing.

#include <functional>
#include <type_traits>
#include <utility>

#include "inlay/types.hpp"

#ifdef __CUDACC__
#define INLAY_HOST_DEVICE __host__ __device__
#else
/// Marks a function that both a CPU body and a kernel may call.
#define INLAY_HOST_DEVICE
#endif

struct CUstream_st;    // NOLINT(readability-identifier-naming): what a cudaStream_t points to
struct cublasContext;  // NOLINT(readability-identifier-naming): and a cublasHandle_t

namespace inlay {

namespace gpu {
class Stream;
/// The cudaStream_t of `stream`, in which a CUDA body queues its work.
CUstream_st* cuda_stream(Stream& stream);
/// A cublasHandle_t that is already set to `stream`.
cublasContext* cublas_handle(Stream& stream);
}  // namespace gpu

/// The size of a tile.
struct Shape {
    Index rows = 0;  ///< Its height.
    Index cols = 0;  ///< Its width.

    /// Their product.
    [[nodiscard]] double entries() const { return double(rows) * double(cols); }
    friend bool operator==(const Shape&, const Shape&) = default;
};

/// What a codelet's body works on: a rectangle of entries in the memory of its worker.
template <class T>
struct Block {
    T* data = nullptr;       ///< The first entry.
    Index rows = 0;          ///< Its height.
    Index cols = 0;          ///< Its width.
    Index ld = 1;            ///< The leading dimension.
    bool row_major = false;  ///< Whether a row's entries are next to each other.

    /// The step in memory from an entry to the one below it.
    [[nodiscard]] INLAY_HOST_DEVICE Index row_stride() const { return row_major ? ld : 1; }
    /// The step in memory from an entry to the one on its right.
    [[nodiscard]] INLAY_HOST_DEVICE Index col_stride() const { return row_major ? 1 : ld; }

    /// The entry at `row` and `col`, which are not checked.
    INLAY_HOST_DEVICE T& operator()(Index row, Index col) const {
        return data[row * row_stride() + col * col_stride()];
    }

    /// The `height` x `width` part that starts at `row` and `col`, which are not checked.
    [[nodiscard]] INLAY_HOST_DEVICE Block sub(Index row, Index col, Index height,
                                              Index width) const {
        return {data + row * row_stride() + col * col_stride(), height, width, ld, row_major};
    }
    /// `count` whole rows, from `first` on.
    [[nodiscard]] INLAY_HOST_DEVICE Block row_range(Index first, Index count) const {
        return sub(first, 0, count, cols);
    }
    /// The same memory as its transpose.
    [[nodiscard]] INLAY_HOST_DEVICE Block transposed() const {
        return {data, cols, rows, ld, !row_major};
    }

    /// Calls `visit` with the row and the column of each entry, in the order of memory.
    template <class Visit>
    void for_each(Visit visit) const {
        for (Index line = 0; line < (row_major ? rows : cols); ++line) {
            for (Index i = 0; i < (row_major ? cols : rows); ++i)
                row_major ? visit(line, i) : visit(i, line);
        }
    }
    /// The same address, shape and leading dimension, with another type of entry.
    template <class Other>
    [[nodiscard]] Block<Other> as() const {
        return {reinterpret_cast<Other*>(data), rows, cols, ld, row_major};
    }
    /// Converts as T* does to const T*.
    template <class Const, class = std::enable_if_t<std::is_same_v<Const, const T>>>
    INLAY_HOST_DEVICE operator Block<Const>() const {  // NOLINT(google-explicit-constructor)
        return {data, rows, cols, ld, row_major};
    }
};

/// What a task asks of a device. Amounts are finite and not negative, and `efficiency` is above 0.
struct Cost {
    double flops = 0;       ///< Real operations.
    double bytes = 0;       ///< Memory traffic that the arithmetic does not hide.
    double steps = 0;       ///< Stages that follow one another, such as a panel's columns.
    double efficiency = 1;  ///< The share of GEMM's rate that its flops reach.
    int real_bytes = 8;     ///< The size of its real type, which selects that rate.
};

/// How a task uses a tile. With `write`, it sets every entry and reads none.
enum class Mode { read, write, readwrite };

namespace detail {

/// The stream is null on a CPU worker.
using Body = std::function<void(const Block<std::byte>*, gpu::Stream*)>;

template <class Codelet>
constexpr bool has_cuda_body = requires {
    &Codelet::cuda;
};

template <bool OnGpu, class... Entries, class Codelet, std::size_t... I>
Body body_of(Codelet codelet, std::index_sequence<I...> /*positions*/) {
    return [codelet = std::move(codelet)]([[maybe_unused]] const Block<std::byte>* blocks,
                                          [[maybe_unused]] gpu::Stream* stream) {
        if constexpr (OnGpu) {
            if (stream != nullptr)
                return codelet.cuda(*stream, blocks[I].template as<Entries>()...);
        }
        codelet.cpu(blocks[I].template as<Entries>()...);
    };
}

}  // namespace detail
}  // namespace inlay
