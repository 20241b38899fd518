#pragma once
// A tile that straddles the diagonal must not bring old values back to the other triangle, which
// the caller may be using. A line is a column or a row, whichever the caller stores contiguously.

#include <atomic>
#include <functional>
#include <memory>

#include "interfaces/memory/argument.hpp"

namespace inlay::detail {

/// Which triangles of a caller's matrix the calls so far write. Copies share that knowledge.
class WrittenPart {
public:
    void note_write(Layout layout, const Tiling& tiling);
    [[nodiscard]] bool is_all() const;
    /// For each of a tile's lines, the part that is written at the time of asking.
    [[nodiscard]] std::function<Range(Index line)> of_tile(const IndexSet& lines,
                                                           const IndexSet& along) const;

private:
    struct Flags {
        std::atomic<bool> starts = false;  // of the lines
        std::atomic<bool> diagonal = false;
        std::atomic<bool> ends = false;
    };
    std::shared_ptr<Flags> flags_ = std::make_shared<Flags>();
};

/// Covers just these parts of so many lines. A triangle of order n takes about 2 log n patches.
std::vector<Patch> patches_of(const std::function<Range(Index line)>& part_of, Index lines);

}  // namespace inlay::detail
