#include "runtime/data/distribution.hpp"

#include <algorithm>
#include <functional>

#include "runtime/base/error.hpp"
#include "runtime/base/scalar.hpp"

namespace inlay {

ProcessGrid::ProcessGrid(int rows, int cols, Layout order) : rows_(rows), cols_(cols) {
    require(rows >= 1 && cols >= 1, "a process grid cannot be {} x {}", rows, cols);
    for (int row = 0; row < rows; ++row) {
        for (int col = 0; col < cols; ++col) {
            ranks_.push_back(order == Layout::row_major ? row * cols + col : col * rows + row);
        }
    }
}

ProcessGrid::ProcessGrid(int rows, int cols, std::vector<int> ranks)
    : rows_(rows), cols_(cols), ranks_(std::move(ranks)) {
    require(rows >= 1 && cols >= 1 && Index{rows} * cols == std::ssize(ranks_),
            "{} ranks do not fill a {} x {} grid", ranks_.size(), rows, cols);
}

int ProcessGrid::rank_at(int row, int col) const {
    return ranks_[row * cols_ + col];
}

bool ProcessGrid::contains(int rank) const {
    return std::find(ranks_.begin(), ranks_.end(), rank) != ranks_.end();
}

ProcessGrid ProcessGrid::transposed() const {
    std::vector<int> by_columns;
    by_columns.reserve(ranks_.size());
    for (int col = 0; col < cols_; ++col) {
        for (int row = 0; row < rows_; ++row) by_columns.push_back(rank_at(row, col));
    }
    return {cols_, rows_, std::move(by_columns)};
}

ProcessGrid::Place ProcessGrid::place_of(int rank) const {
    const auto place = int(std::find(ranks_.begin(), ranks_.end(), rank) - ranks_.begin());
    return {place / cols_, place % cols_};
}

std::vector<Strip> Strip::pieces(Index longest) const {
    std::vector<Strip> all;
    for (Index first = 0; first < indices.size(); first += longest)
        all.push_back({indices.at({first, first + longest}), process, number, offset + first});
    return all;
}

std::vector<Index> ends_of(const std::vector<Strip>& strips) {
    std::vector<Index> ends;
    for (const Strip& strip : strips) {
        for (const Range& range : strip.indices.ranges()) ends.push_back(range.end);
    }
    std::ranges::sort(ends);
    return ends;
}

StripFinder::StripFinder(const std::vector<Strip>& strips) {
    for (std::size_t strip = 0; strip < strips.size(); ++strip) {
        Index before = 0;
        for (const Range& range : strips[strip].indices.ranges()) {
            starts_[range.begin] = {strip, before};
            before += range.size();
        }
    }
}

StripFinder::Place StripFinder::operator()(Index index) const {
    const auto& [begin, place] = *std::prev(starts_.upper_bound(index));
    return {place.strip, place.index + index - begin};
}

Axis::Axis(Index extent, Index block, Index blocks_per_strip, const std::vector<int>& owners)
    : extent_(extent), block_(std::min(block, std::max<Index>(extent, 1))) {
    require(extent >= 0 && block >= 1 && blocks_per_strip >= 1,
            "cannot cut a dimension of {} into blocks of {}", extent, block);
    for (Index number = 0; number * block_ < extent; ++number) {
        const int process = owners.empty() ? 0 : owners.at(number);
        auto last = std::ranges::find(strips_.rbegin(), strips_.rend(), process, &Strip::process);
        if (last == strips_.rend() || last->indices.size() / block_ == blocks_per_strip) {
            strips_.push_back({.indices = {}, .process = process, .number = std::ssize(strips_)});
            last = strips_.rbegin();
        }
        last->indices.append({number * block_, std::min(extent, (number + 1) * block_)});
    }
}

Axis::Axis(std::vector<Strip> strips) : extent_(0), block_(1), strips_(std::move(strips)) {
    for (Index number = 0; Strip & strip : strips_) {
        strip.number = number++;
        strip.offset = 0;
        block_ = extent_ += strip.indices.size();
    }
}

std::vector<Strip> Axis::strips_in(Range window) const {
    std::vector<Strip> seen;
    for (const Strip& strip : strips_) {
        const Range hull = strip.indices.hull();
        if (hull.begin >= window.end) break;
        if (hull.end <= window.begin) continue;
        if (IndexSet indices = strip.indices.seen_through(window); !indices.empty()) {
            seen.push_back({std::move(indices), strip.process, strip.number,
                            strip.indices.count_below(window.begin)});
        }
    }
    std::sort(seen.begin(), seen.end(), [](const Strip& a, const Strip& b) {
        return a.indices.hull().begin < b.indices.hull().begin;
    });
    return seen;
}

std::vector<Range> Axis::blocks_in(Range window) const {
    std::vector<Range> blocks;
    for (Index begin = window.begin; begin < window.end;) {
        const Index end = std::min(window.end, round_up(begin + 1, block_));
        blocks.push_back({begin - window.begin, end - window.begin});
        begin = end;
    }
    return blocks;
}

std::vector<int> deal_blocks(Index blocks, const std::vector<double>& weights) {
    std::vector<int> owners(blocks);
    if (std::adjacent_find(weights.begin(), weights.end(), std::not_equal_to{}) == weights.end()) {
        for (Index block = 0; block < blocks; ++block) {
            owners[block] = int(block % std::ssize(weights));
        }
        return owners;
    }
    // From the last block back, each goes to the process that would then finish soonest.
    std::vector<double> finish(weights.size());
    std::transform(weights.begin(), weights.end(), finish.begin(), [](double w) { return 1 / w; });
    for (auto owner = owners.rbegin(); owner != owners.rend(); ++owner) {
        *owner = int(std::min_element(finish.begin(), finish.end()) - finish.begin());
        finish[*owner] += 1 / weights[*owner];
    }
    return owners;
}

}  // namespace inlay
