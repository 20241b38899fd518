#include "codelets/lu/spread_panel.hpp"

#include <algorithm>
#include <cstring>

namespace inlay::codelets {
namespace {

Nominee nominee_in(std::span<const std::byte> message) {
    Nominee nominee;
    std::memcpy(&nominee, message.data(), sizeof nominee);
    return nominee;
}

void keep_better(std::span<std::byte> mine, std::span<const std::byte> theirs) {
    if (nominee_in(theirs).beats(nominee_in(mine))) std::ranges::copy(theirs, mine.begin());
}

}  // namespace

template <class T>
auto FactorSpreadPanel<T>::elect(Nominee mine, std::span<T> entries) const -> Winner {
    if (mine.row != Nominee::nobody) mine.row = rows.at({mine.row, mine.row + 1}).hull().begin;
    const std::span<std::byte> message = team->message();
    std::memcpy(message.data(), &mine, sizeof mine);
    std::memcpy(&message[sizeof mine], entries.data(), entries.size_bytes());
    team->all_reduce(keep_better);
    std::memcpy(entries.data(), &message[sizeof mine], entries.size_bytes());
    const Index row = nominee_in(message).row;
    const bool is_here = row == mine.row || row < std::ssize(entries);
    return {row, is_here ? rows.count_below(row) : Nominee::nobody};
}

template <class T>
void FactorSpreadPanel<T>::cpu(Block<T> part, Block<int> table) const {
    std::vector<T> entries(part.cols);
    const auto raise_pivot = [&](Index j, Nominee mine) {
        for (Index col = 0; mine.row != Nominee::nobody && col < part.cols; ++col)
            entries[col] = part(mine.row, col);
        const Winner winner = elect(mine, entries);
        for (Index col = 0; col < part.cols; ++col) {
            if (winner.in_part != Nominee::nobody) part(winner.in_part, col) = part(j, col);
            part(j, col) = entries[col];
        }
        return winner.in_panel;
    };
    const AfterSolve<T> take_first_ranks = [&](Block<T> upper) {
        std::vector<T> room(upper.rows * upper.cols);
        const Block<T> packed{room.data(), upper.rows, upper.cols, upper.rows};
        upper.for_each([&](Index i, Index j) { packed(i, j) = upper(i, j); });
        team->broadcast(std::as_writable_bytes(std::span(room)));
        upper.for_each([&](Index i, Index j) { upper(i, j) = packed(i, j); });
    };
    factor_on_core(part, {table}, first_candidate(part.cols), raise_pivot,
                   team->rounds_alike() ? nullptr : take_first_ranks);
}

INLAY_INSTANTIATE(FactorSpreadPanel);

}  // namespace inlay::codelets
