#include "algorithms/lu/row_exchange.hpp"

#include <map>

namespace inlay {

RowExchange::RowExchange(const std::vector<Strip>& row_strips, std::span<const Swap> swaps)
    : strips_(row_strips) {
    std::map<Index, Index> origin;
    for (const auto& [row, other] : swaps) {
        std::swap(origin.try_emplace(row, row).first->second,
                  origin.try_emplace(other, other).first->second);
    }
    const StripFinder find(row_strips);
    std::map<std::pair<std::size_t, std::size_t>, Runs> moves;
    for (const auto& [target, source] : origin) {
        if (target == source) continue;
        const StripFinder::Place from = find(source);
        const StripFinder::Place to = find(target);
        append(moves[{from.strip, to.strip}], {from.index, to.index, 1});
    }
    for (auto& [strips, rows] : moves) {
        legs_.push_back({strips.first, strips.second, std::move(rows)});
    }
}

}  // namespace inlay
