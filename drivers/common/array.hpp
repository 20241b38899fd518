#pragma once

#include <algorithm>

#include "runtime/base/block.hpp"
#include "runtime/base/error.hpp"
#include "runtime/base/memory_pool.hpp"
#include "runtime/machine/host_memory.hpp"
#include "runtime/starpu/buffer.hpp"

namespace inlay {

/// A column-major operand, with the same huge pages and padding that Inlay's tiles get.
template <class T>
class Array {
public:
    explicit Array(Shape shape, const MemoryPool::Source& source = host_memory_source(false),
                   bool padded = true) {
        const std::size_t column =
            std::max(sizeof(T), padded ? Buffer::bytes_for({shape.rows, 1}, sizeof(T))
                                       : shape.rows * sizeof(T));
        const std::size_t bytes = column * std::max<Index>(1, shape.cols);
        void* data = source.allocate(bytes);
        if (data == nullptr) {
            fail(Fault::out_of_memory, "no room for an operand of {}", format_bytes(double(bytes)));
        }
        owner_.reset(data, [source, bytes](void* owned) { source.release(owned, bytes); });
        block_ = {static_cast<T*>(data), shape.rows, shape.cols, Index(column / sizeof(T))};
    }

    [[nodiscard]] Block<T> block() const { return block_; }
    [[nodiscard]] T* data() const { return block_.data; }
    [[nodiscard]] int ld() const { return narrow(block_.ld); }

private:
    std::shared_ptr<void> owner_;
    Block<T> block_;
};

}  // namespace inlay
