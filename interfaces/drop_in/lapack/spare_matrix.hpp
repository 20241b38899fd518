#pragma once

#include <cstdlib>
#include <memory>

#include "interfaces/drop_in/common/arguments.hpp"

namespace inlay::drop_in {

/// Takes an output that cannot be formed in the caller's array, in pages that cost nothing until
/// written. It has that array's leading dimension.
template <class T>
class SpareMatrix {
public:
    SpareMatrix(Convention convention, Stored array)
        : array_(array), ld_(convention.integer(array.arguments[1])) {}

    /// It stands for the array while this lives.
    Stored stored(Size cols) {
        if (ld_ > 0 && cols > 0 && double(ld_) * double(cols) * sizeof(T) < double(PTRDIFF_MAX))
            entries_.reset(static_cast<T*>(std::calloc(ld_ * cols, sizeof(T))));
        arguments_ = {entries_.get(), array_.arguments[1]};  // the backend refuses a null
        return {arguments_.data(), array_.number};
    }
    /// Copies this much to the array, if it was stood for.
    void deliver(Size rows, Size cols) const {
        for (Index j = 0; entries_ && j < cols; ++j)
            std::copy_n(entries_.get() + j * ld_, rows,
                        static_cast<T*>(array_.arguments[0]) + j * ld_);
    }

private:
    Stored array_;
    Index ld_;
    std::unique_ptr<T, decltype(&std::free)> entries_{nullptr, std::free};
    std::array<void*, 2> arguments_{};
};

}  // namespace inlay::drop_in
