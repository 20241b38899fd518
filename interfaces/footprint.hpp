#pragma once

#include <cstdint>

#include "inlay/types.hpp"

namespace inlay::detail {

/// The bytes of a matrix in memory: `lines` runs of `length`, each `pitch` after the last.
struct Footprint {
    Index begin = 0;
    Index length = 0;
    Index pitch = 1;
    Index lines = 0;

    static Index address(const void* data) { return Index(reinterpret_cast<std::uintptr_t>(data)); }
    [[nodiscard]] bool empty() const { return length == 0 || lines == 0; }
    [[nodiscard]] Index end() const { return begin + (lines - 1) * pitch + length; }
    /// Exact, so that the blocks of one array do not overlap.
    [[nodiscard]] bool overlaps(const Footprint& other) const;
    friend bool operator==(const Footprint&, const Footprint&) = default;
};

}  // namespace inlay::detail
