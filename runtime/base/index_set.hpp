#pragma once

#include <span>
#include <vector>

#include "inlay/types.hpp"

namespace inlay {

/// `length` consecutive positions starting at `from` correspond to those starting at `to`.
struct Run {
    Index from = 0;
    Index to = 0;
    Index length = 0;

    friend bool operator==(const Run&, const Run&) = default;
};
using Runs = std::vector<Run>;

/// Adds a run, joining it to the last one where it continues that on both sides.
void append(Runs& runs, Run run);
Index total_length(const Runs& runs);
Runs reversed(Runs runs);

/// Consecutive pieces of this length, of which the last may be shorter.
std::vector<Range> cut_up(Range all, Index length);

/// An increasing sequence of row or column indices, such as those that one process holds.
class IndexSet {
public:
    IndexSet() = default;
    IndexSet(Range range) { append(range); }  // NOLINT(google-explicit-constructor)

    /// The range must not start before the last one's end.
    void append(Range range);

    [[nodiscard]] std::span<const Range> ranges() const {
        return several_.empty() ? std::span(&hull_, empty() ? 0 : 1) : std::span(several_);
    }
    [[nodiscard]] Index size() const { return size_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }
    /// The smallest range that holds the whole set.
    [[nodiscard]] Range hull() const { return hull_; }
    [[nodiscard]] Index count_below(Index index) const;
    /// Appends its members to a list.
    void list_into(std::vector<Index>& list) const;
    /// The members at these places in the sequence.
    [[nodiscard]] IndexSet at(Range places) const;
    /// The members inside `window`, counted from its beginning.
    [[nodiscard]] IndexSet seen_through(Range window) const;

private:
    Range hull_;
    std::vector<Range> several_;  // empty unless there is a gap, so most sets allocate nothing
    Index size_ = 0;
};

/// Maps the positions in `from` of the indices that both sets hold to their positions in `to`.
Runs match(const IndexSet& from, const IndexSet& to);

}  // namespace inlay
