#include "runtime/base/index_set.hpp"

#include <algorithm>

namespace inlay {

void append(Runs& runs, Run run) {
    if (!runs.empty()) {
        Run& last = runs.back();
        if (last.from + last.length == run.from && last.to + last.length == run.to) {
            last.length += run.length;
            return;
        }
    }
    runs.push_back(run);
}

Index total_length(const Runs& runs) {
    Index total = 0;
    for (const Run& run : runs) total += run.length;
    return total;
}

Runs reversed(Runs runs) {
    for (Run& run : runs) std::swap(run.from, run.to);
    return runs;
}

std::vector<Range> cut_up(Range all, Index length) {
    std::vector<Range> pieces;
    for (Index first = all.begin; first < all.end; first = pieces.back().end)
        pieces.push_back({first, first + std::min(length, all.end - first)});
    return pieces;
}

void IndexSet::append(Range range) {
    if (range.empty()) return;
    if (empty()) hull_ = {range.begin, range.begin};
    if (range.begin != hull_.end) {
        if (several_.empty()) several_.push_back(hull_);
        several_.push_back(range);
    } else if (!several_.empty()) {
        several_.back().end = range.end;
    }
    hull_.end = range.end;
    size_ += range.size();
}

Index IndexSet::count_below(Index index) const {
    Index count = 0;
    for (const Range& range : ranges()) {
        if (range.begin >= index) break;
        count += std::min(range.end, index) - range.begin;
    }
    return count;
}

void IndexSet::list_into(std::vector<Index>& list) const {
    for (const Range& range : ranges()) {
        for (Index index = range.begin; index < range.end; ++index) list.push_back(index);
    }
}

IndexSet IndexSet::at(Range places) const {
    IndexSet members;
    Index before = 0;
    for (const Range& range : ranges()) {
        if (before >= places.end) break;
        members.append({range.begin + std::max<Index>(0, places.begin - before),
                        std::min(range.end, range.begin + places.end - before)});
        before += range.size();
    }
    return members;
}

IndexSet IndexSet::seen_through(Range window) const {
    IndexSet seen;
    for (const Range& range : ranges()) {
        if (range.begin >= window.end) break;
        seen.append({std::max(range.begin, window.begin) - window.begin,
                     std::min(range.end, window.end) - window.begin});
    }
    return seen;
}

Runs match(const IndexSet& from, const IndexSet& to) {
    Runs runs;
    auto a = from.ranges().begin();
    auto b = to.ranges().begin();
    Index before_a = 0;
    Index before_b = 0;
    while (a != from.ranges().end() && b != to.ranges().end()) {
        const Range common{std::max(a->begin, b->begin), std::min(a->end, b->end)};
        if (!common.empty()) {
            append(runs, {before_a + common.begin - a->begin, before_b + common.begin - b->begin,
                          common.size()});
        }
        if (a->end < b->end) {
            before_a += (a++)->size();
        } else {
            before_b += (b++)->size();
        }
    }
    return runs;
}

}  // namespace inlay
