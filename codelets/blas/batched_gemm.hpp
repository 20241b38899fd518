#pragma once

#include <functional>
#include <vector>

#include "codelets/blas/gemm.hpp"

namespace inlay::codelets {

template <class T>
Block<T> at_address(Block<T> like, const void* data) {
    like.data = static_cast<T*>(const_cast<void*>(data));
    return like;
}

/// What the products of a batch have in common. The blocks have no addresses.
template <class In, class Out>
struct BatchItem {
    Gemm<In, Out> gemm;
    Block<const In> a;
    Block<const In> b;
    Block<Out> c;

    [[nodiscard]] Cost cost(Index count) const {
        Cost all = gemm.cost({a.rows, a.cols}, {b.rows, b.cols}, {c.rows, c.cols});
        all.flops *= double(count);
        all.bytes *= double(count);
        return all;
    }
};

/// Each column of the column-major operands holds one matrix. An input of one column is shared.
template <class In, class Out>
struct StridedGemm {
    static constexpr const char* name = "batched_gemm";
    BatchItem<In, Out> item;

    [[nodiscard]] Cost cost(Shape /*a*/, Shape /*b*/, Shape c) const { return item.cost(c.cols); }
    void cpu(Block<const In> a, Block<const In> b, Block<Out> c) const;
    void cuda(gpu::Stream& stream, Block<const In> a, Block<const In> b, Block<Out> c) const;
};

/// It has no operands, so the submitter must place it where the memory is, and order it.
template <class In, class Out>
struct ListedGemm {
    static constexpr const char* name = "batched_gemm";
    BatchItem<In, Out> item;
    Index count;
    /// The addresses of all the As, then the Bs, then the Cs. They take memory only while it runs.
    std::function<std::vector<void*>()> list;

    [[nodiscard]] Cost cost() const { return item.cost(count); }
    void cpu() const;
    void cuda(gpu::Stream& stream) const;
};

template <class T>
void calibrate_batched_gemm(const Workbench<T>& on, const auto& time) {
    const Block<T> item{nullptr, on.item_order, on.item_order, on.item_order};
    time(StridedGemm<T, T>{{{{Compute<T>(1e-3), 1}}, item, item, item}}, read(on.batches[0]),
         read(on.batches[1]), readwrite(on.batches[2]));
}

}  // namespace inlay::codelets
