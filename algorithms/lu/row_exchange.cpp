#include "algorithms/lu/row_exchange.hpp"

#include <map>

namespace inlay {

std::vector<Strips> message_groups(Strips cols, std::size_t bytes_for_each_column,
                                   const Network& network) {
    // Longer ones save no time, and overlap less.
    constexpr double longest_seconds = 0.01;
    const auto long_message =
        std::size_t(std::min<double>(2 << 20, longest_seconds * network.bandwidth));
    std::vector<Strips> groups;
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < cols.size(); ++i) {
        const std::size_t more = cols[i].indices.size() * bytes_for_each_column;
        if (i == 0 || 2 * groups.back().size() >= i || bytes + more > long_message) {
            groups.emplace_back();
            bytes = 0;
        }
        groups.back().push_back(std::move(cols[i]));
        bytes += more;
    }
    return groups;
}

RowExchange::RowExchange(const Strips& row_strips, std::span<const Swap> swaps, Index lifted)
    : strips_(row_strips), lifted_(lifted) {
    std::map<Index, Index> origin;
    for (Index row = 0; row < lifted; ++row) origin.emplace(row, row);
    for (const auto& [row, other] : swaps) {
        std::swap(origin.try_emplace(row, row).first->second,
                  origin.try_emplace(other, other).first->second);
    }
    const StripFinder find(row_strips);
    std::map<std::pair<std::size_t, std::size_t>, Runs> moves;
    for (const auto& [target, source] : origin) {
        if (target == source && target >= lifted) continue;
        const StripFinder::Place from = find(source);
        const StripFinder::Place to =
            target < lifted ? StripFinder::Place{to_top, target} : find(target);
        append(moves[{from.strip, to.strip}], {from.index, to.index, 1});
    }
    for (auto& [strips, rows] : moves) {
        legs_.push_back({strips.first, strips.second, std::move(rows)});
    }
}

}  // namespace inlay
