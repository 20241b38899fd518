#pragma once

#include <memory>

#include "codelets/entrywise/copy.hpp"
#include "codelets/lu/factor_panel.hpp"
#include "runtime/base/index_set.hpp"
#include "runtime/machine/team.hpp"

namespace inlay::codelets {

/// One rank's part in LU with partial pivoting of a panel that is spread over a team. A part has
/// the panel's top square, and under it the rank's own other rows. The square belongs to the team's
/// first rank; the others keep a copy of it in step, so that a column takes only one reduction.
/// That carries the pivot's entries in the leaf. The rest of a leaf's rows follow in one more.
/// All get the same table of pivots.
///
/// Ranks may differ in which body they run, or in their BLAS. They then take each block of U from
/// the first rank, because a difference in its last bit could grow by the inverse of L's triangle.
template <class T>
struct FactorSpreadPanel : FactorPanel<T> {
    IndexSet rows;  ///< Which of the panel's rows the part has.
    std::shared_ptr<Team> team;
    int ranks_on_gpu = 1;  ///< Their kernels may all have to be resident at once.

    static Team::Traffic traffic(Index width) {
        const std::size_t row = width * sizeof(T);
        return {sizeof(Nominee) + std::min(width, widest_leaf) * row, sizeof(Nominee) + row};
    }

    [[nodiscard]] Cost cost(Shape part, Shape table) const {
        constexpr double steps_for_a_column = 3;  // its reduction, in the local panel's steps
        Cost local = FactorPanel<T>::cost(part, table);
        local.steps *= steps_for_a_column;
        return local;
    }
    void cpu(Block<T> part, Block<int> table) const;
    void cuda(gpu::Stream& stream, Block<T> part, Block<int> table) const;
};

/// What the ranks of a spread panel say to each other, whichever bodies they run.
template <class T>
class PanelTeam {
public:
    /// The leaves are as wide as the narrowest that a rank offers.
    PanelTeam(Team& team, const IndexSet& rows, Index panel_width, Index offered_leaf_width);

    [[nodiscard]] Index leaf_width() const { return leaf_width_; }
    /// The first of the part's rows that are this rank's to nominate.
    [[nodiscard]] Index first_candidate() const { return team_.place() == 0 ? 0 : panel_width_; }

    /// Finds the largest nominee of all ranks, and among equals the highest in the panel. `entries`
    /// has this rank's from column j to the leaf's end, and gets the winner's.
    Winner elect(Index j, Nominee mine, std::span<T> entries);

    /// Copies rows between the panel and the host. They are there when `out` returns.
    struct Carrier {
        std::function<void(const Copy<T>& rows, Block<T> block, Block<T> dense)> out;
        std::function<void(const Copy<T>& rows, Block<T> dense, Block<T> block)> back;
        T* room;  ///< For `room_for_rows` entries.
    };
    [[nodiscard]] Index room_for_rows() const {
        // No block of U has over a quarter of the top square.
        return std::max(leaf_width_, rounds_alike_ ? 0 : ceil_div(panel_width_, 4)) * panel_width_;
    }
    /// Fills in the last leaf's pivot rows, each from the rank that nominated it.
    void complete_rows(Block<T> pivot_rows, const Carrier& carrier);
    /// The first rank's entries replace the others', unless all round alike.
    void agree_on(Block<T> upper, const Carrier& carrier);

private:
    void share(Block<T> block, const Runs& own, const Runs& others, const Carrier& carrier);

    Team& team_;
    const IndexSet& rows_;
    Index panel_width_;
    Index leaf_width_;
    bool rounds_alike_;
    Runs won_here_;  // rows of the present leaf, as are the next
    Runs won_elsewhere_;
};

/// It has the local panel's name, and so its model.
template <class T>
void calibrate_spread_panel(const Workbench<T>& /*on*/, const auto& /*time*/) {}

}  // namespace inlay::codelets
