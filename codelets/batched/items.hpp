#pragma once
// A task on a batch takes many whole items. Its steps are structs with a `cpu` and a `cuda` body,
// like a codelet's, that take a BatchWorker and Items in place of a stream and Blocks.

#include <algorithm>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "codelets/base/codelet.hpp"
#include "runtime/gpu/gpu.hpp"

namespace inlay::codelets {

/// Matrices of one shape and layout, in the worker's memory. A list of pivots or values is a
/// column.
template <class T>
struct Items {
    Block<T> like;  ///< Without a table, its address is that of the first item's whole matrix.
    Index count = 0;
    Index stride = 0;
    T* const* table = nullptr;
    T* const* table_on_host = nullptr;
    Index corner = 0;  ///< Entries from an address to the part that this is.
    bool conjugated = false;

    INLAY_HOST_DEVICE Block<T> operator[](Index item) const {
        Block<T> one = like;
        one.data = (table != nullptr ? table[item] : like.data + item * stride) + corner;
        return one;
    }
    [[nodiscard]] INLAY_HOST_DEVICE Index rows() const { return like.rows; }
    [[nodiscard]] INLAY_HOST_DEVICE Index cols() const { return like.cols; }
    [[nodiscard]] INLAY_HOST_DEVICE bool empty() const { return rows() == 0 || cols() == 0; }
    [[nodiscard]] Shape shape() const { return {rows(), cols()}; }

    [[nodiscard]] Items sub(Index row, Index col, Index height, Index width) const {
        Items part = *this;
        part.corner += row * like.row_stride() + col * like.col_stride();
        part.like.rows = height;
        part.like.cols = width;
        return part;
    }
    [[nodiscard]] Items transposed() const {
        Items flipped = *this;
        flipped.like = like.transposed();
        return flipped;
    }
    /// So many items, from this one on.
    [[nodiscard]] Items some(Index first, Index how_many) const {
        Items part = *this;
        part.count = how_many;
        if (table == nullptr) part.like.data += first * stride;
        if (table != nullptr) part.table += first;
        if (table_on_host != nullptr) part.table_on_host += first;
        return part;
    }
    template <class Other>
    [[nodiscard]] Items<Other> as() const {
        return {like.template as<Other>(),    count,  stride,    (Other* const*)table,
                (Other* const*)table_on_host, corner, conjugated};
    }
    template <class Const, class = std::enable_if_t<std::is_same_v<Const, const T>>>
    operator Items<Const>() const {  // NOLINT(google-explicit-constructor)
        return as<Const>();
    }
};

/// On a GPU, some lanes of a warp hold an item of up to this order.
constexpr Index largest_in_registers = 32;

/// A copy on the GPU, which holds until the stream's next upload.
std::byte* const* upload_table(gpu::Stream& stream, const std::vector<std::byte*>& addresses);

/// A task's failed items. It starts as zeros, so the first of a kind is kept as a complement, of
/// the item's number above its info.
struct Tally {
    using Word = unsigned long long;  // NOLINT(google-runtime-int): CUDA's atomics take it
    Word failed;
    Word first_failed;
    Word first_refused;

    INLAY_HOST_DEVICE static Word word_for(Index item, Index info) {
        return ~(Word(item) << 32 | Word(info));
    }
    static Index item_in(Word word) { return Index(~word >> 32); }
    static Index info_in(Word word) { return Index(~word & 0xffffffff); }
};

/// Where a step says how each item went. One with no tally says nothing.
struct Report {
    Tally* tally = nullptr;
    Items<Index> infos{};
    Index first_item = 0;  ///< Its number in the whole batch.

    /// Once for each item, with LAPACK's info.
    INLAY_HOST_DEVICE void operator()(Index item, Index info) const {
        if (tally == nullptr) return;
        if (!infos.empty()) *infos[item].data = info;
        if (info == 0) return;
        raise(tally->first_failed, Tally::word_for(first_item + item, info));
#ifdef __CUDA_ARCH__
        atomicAdd(&tally->failed, 1);
#else
        ++tally->failed;
#endif
    }
    /// The item cannot be worked on, and the call is to throw.
    INLAY_HOST_DEVICE void refuse(Index item) const {
        raise(tally->first_refused, Tally::word_for(first_item + item, 0));
    }

private:
    INLAY_HOST_DEVICE static void raise(Tally::Word& word, Tally::Word least) {
#ifdef __CUDA_ARCH__
        atomicMax(&word, least);
#else
        word = std::max(word, least);
#endif
    }
};

/// A core, or a GPU's stream, with a task's workspace. A step gets a copy, so what it takes of the
/// workspace is free again when it returns.
struct BatchWorker {
    static constexpr std::size_t alignment = 256;

    gpu::Stream* stream = nullptr;
    Report report{};
    std::span<std::byte> workspace{};

    template <class Step, class... Operands>
    void operator()(const Step& step, const Operands&... operands) const {
        if constexpr (gpu::built_in) {
            if (stream != nullptr) return step.cuda(*this, operands...);
        }
        step.cpu(*this, operands...);
    }

    [[nodiscard]] BatchWorker silent() const { return {stream, {}, workspace}; }

    template <class T>
    T* take(Index entries) {
        const auto bytes = std::size_t(round_up(entries * Index(sizeof(T)), alignment));
        if (bytes > workspace.size()) throw std::logic_error("a batch's workspace is too small");
        return reinterpret_cast<T*>(std::exchange(workspace, workspace.subspan(bytes)).data());
    }
    /// By columns, side by side.
    template <class T>
    Items<T> take(Shape shape, Index count) {
        const Index entries = shape.rows * shape.cols;
        return {{take<T>(entries * count), shape.rows, shape.cols, std::max<Index>(1, shape.rows)},
                count,
                entries};
    }
};

}  // namespace inlay::codelets
