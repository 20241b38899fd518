#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "inlay/types.hpp"

namespace inlay::detail {

/// The bytes of a matrix in memory: `lines` runs of `length`, each `pitch` after the last.
struct AddressRange {
    Index begin = 0;
    Index length = 0;
    Index pitch = 1;
    Index lines = 0;

    static Index address(const void* data) { return Index(reinterpret_cast<std::uintptr_t>(data)); }
    template <class T>
    static AddressRange of(std::span<T> items) {
        const auto bytes = Index(items.size_bytes());
        return {address(items.data()), bytes, std::max<Index>(1, bytes), 1};
    }
    [[nodiscard]] bool empty() const { return length == 0 || lines == 0; }
    [[nodiscard]] Index end() const { return begin + (lines - 1) * pitch + length; }
    /// Exact, so that the blocks of one array do not overlap.
    [[nodiscard]] bool overlaps(const AddressRange& other) const;
    /// Of ranges that are not empty.
    [[nodiscard]] bool contains(const AddressRange& other) const;
    friend bool operator==(const AddressRange&, const AddressRange&) = default;
};

}  // namespace inlay::detail
