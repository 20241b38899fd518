#include "codelets/lu/spread_panel.hpp"

#include <algorithm>
#include <cstring>

namespace inlay::codelets {
namespace {

template <class Plain>
Plain start_of(std::span<const std::byte> message) {
    Plain value;
    std::memcpy(&value, message.data(), sizeof value);
    return value;
}

void keep_better(std::span<std::byte> mine, std::span<const std::byte> theirs) {
    if (start_of<Nominee>(theirs).beats(start_of<Nominee>(mine)))
        std::ranges::copy(theirs, mine.begin());
}

void keep_less(std::span<std::byte> mine, std::span<const std::byte> theirs) {
    if (start_of<Index>(theirs) < start_of<Index>(mine)) std::ranges::copy(theirs, mine.begin());
}

}  // namespace

template <class T>
PanelTeam<T>::PanelTeam(Team& team, const IndexSet& rows, Index panel_width,
                        Index offered_leaf_width)
    : team_(team),
      rows_(rows),
      panel_width_(panel_width),
      leaf_width_(offered_leaf_width),
      rounds_alike_(team.rounds_alike()) {
    team.all_reduce(std::as_writable_bytes(std::span(&leaf_width_, 1)), keep_less);
}

template <class T>
Winner PanelTeam<T>::elect(Index j, Nominee mine, std::span<T> entries) {
    const Index own_row = mine.row;
    if (own_row != Nominee::nobody) mine.row = rows_.at({own_row, own_row + 1}).hull().begin;
    struct {
        Nominee nominee;
        std::array<T, widest_leaf> entries;
    } message{mine, {}};
    std::ranges::copy(entries, message.entries.begin());
    team_.all_reduce(
        std::as_writable_bytes(std::span(&message, 1)).first(sizeof mine + entries.size_bytes()),
        keep_better);
    std::copy_n(message.entries.begin(), entries.size(), entries.begin());
    const auto [magnitude, row] = message.nominee;
    append(row == mine.row ? won_here_ : won_elsewhere_, {j % leaf_width_, j % leaf_width_, 1});
    return {magnitude, row, row == mine.row ? own_row : row < panel_width_ ? row : j};
}

template <class T>
void PanelTeam<T>::share(Block<T> block, const Runs& own, const Runs& others,
                         const Carrier& carrier) {
    const Block<T> dense{carrier.room, block.rows, block.cols, block.cols, true};
    const Runs cols{{0, 0, block.cols}};
    carrier.out({own, cols}, block, dense);
    for (const Run& run : others) std::fill_n(&dense(run.to, 0), run.length * dense.cols, T(0));
    team_.join(std::as_writable_bytes(std::span(dense.data, dense.rows * dense.cols)));
    carrier.back({others, cols}, dense, block);
}

template <class T>
void PanelTeam<T>::complete_rows(Block<T> pivot_rows, const Carrier& carrier) {
    share(pivot_rows, std::exchange(won_here_, {}), std::exchange(won_elsewhere_, {}), carrier);
}

template <class T>
void PanelTeam<T>::agree_on(Block<T> upper, const Carrier& carrier) {
    if (rounds_alike_) return;
    const Runs all{{0, 0, upper.rows}};
    team_.place() == 0 ? share(upper, all, {}, carrier) : share(upper, {}, all, carrier);
}

template <class T>
void FactorSpreadPanel<T>::cpu(Block<T> part, Block<int> table) const {
    PanelTeam<T> others(*team, rows, part.cols, core_leaf_width);
    std::vector<T> room(others.room_for_rows());
    const auto copy = [](const Copy<T>& some, Block<T> from, Block<T> to) {
        if (!some.rows.empty()) some.cpu(from, to);
    };
    const typename PanelTeam<T>::Carrier carrier{copy, copy, room.data()};
    factor_on_core<T>(
        part, {table},
        {.leaf_width = others.leaf_width(),
         .first_candidate = others.first_candidate(),
         .elect = std::bind_front(&PanelTeam<T>::elect, &others),
         .after_leaf = [&](Block<T> pivot_rows) { others.complete_rows(pivot_rows, carrier); },
         .after_solve = [&](Block<T> upper) { others.agree_on(upper, carrier); }});
}

#define INSTANTIATE(T) template class PanelTeam<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE
INLAY_INSTANTIATE(FactorSpreadPanel);

}  // namespace inlay::codelets
