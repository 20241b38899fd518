#include "algorithms/row_exchange.hpp"

#include <map>

namespace inlay {
namespace {

struct Place {
    std::size_t strip;
    Index row;
};

/// Finds which strip holds a row, and where.
class RowFinder {
public:
    explicit RowFinder(const std::vector<Strip>& strips) {
        for (std::size_t strip = 0; strip < strips.size(); ++strip) {
            Index before = 0;
            for (const Range& range : strips[strip].indices.ranges()) {
                starts_[range.begin] = {strip, before};
                before += range.size();
            }
        }
    }

    Place operator()(Index row) const {
        const auto& [begin, place] = *std::prev(starts_.upper_bound(row));
        return {place.strip, place.row + row - begin};
    }

private:
    std::map<Index, Place> starts_;
};

}  // namespace

RowExchange::RowExchange(const std::vector<Strip>& row_strips, std::span<const Swap> swaps)
    : strips_(row_strips) {
    std::map<Index, Index> origin;
    for (const auto& [row, other] : swaps) {
        std::swap(origin.try_emplace(row, row).first->second,
                  origin.try_emplace(other, other).first->second);
    }
    const RowFinder find(row_strips);
    std::map<std::pair<std::size_t, std::size_t>, Runs> moves;
    for (const auto& [target, source] : origin) {
        if (target == source) continue;
        const Place from = find(source);
        const Place to = find(target);
        append(moves[{from.strip, to.strip}], {from.row, to.row, 1});
    }
    for (auto& [strips, rows] : moves) {
        legs_.push_back({strips.first, strips.second, std::move(rows)});
    }
}

}  // namespace inlay
