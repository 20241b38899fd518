#pragma once

#include <vector>

#include "codelets/batched/copy_items.hpp"

namespace inlay::codelets {

/// A core's copy of one item at a time, as LAPACK takes it.
template <class T>
class ByColumns {
public:
    explicit ByColumns(Shape shape) : shape_(shape), entries_(shape.rows * shape.cols) {}

    Block<T> block() {
        return {entries_.data(), shape_.rows, shape_.cols, std::max<Index>(1, shape_.rows)};
    }
    Block<T> load(Items<const T> all, Index item, bool conjugated = false) {
        copy(all[item], block(), all.conjugated != conjugated);
        return block();
    }
    void store(Items<T> all, Index item, bool conjugated = false) {
        copy(block(), all[item], conjugated);
    }

private:
    static void copy(Block<const T> from, Block<T> to, bool conjugated) {
        CopyItems<T>{}.cpu({}, {.like = from, .count = 1, .conjugated = conjugated}, {to, 1});
    }

    Shape shape_;
    std::vector<T> entries_;
};

}  // namespace inlay::codelets
