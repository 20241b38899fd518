#pragma once

#include <memory>

#include "codelets/lu/factor_panel.hpp"
#include "runtime/base/index_set.hpp"
#include "runtime/machine/team.hpp"

namespace inlay::codelets {

/// One rank's part in LU with partial pivoting of a panel that is spread over a team. A part has
/// the panel's top square, and under it the rank's own other rows. The square belongs to the team's
/// first rank; the others keep a copy of it in step, so that a column takes only one reduction.
/// All get the same table of pivots.
///
/// Ranks may differ in which body they run, or in their BLAS. They then take each block of U from
/// the first rank, because a difference in its last bit could grow by the inverse of L's triangle.
template <class T>
struct FactorSpreadPanel : FactorPanel<T> {
    IndexSet rows;  ///< Which of the panel's rows the part has.
    std::shared_ptr<Team> team;

    static std::size_t message_bytes(Index width) { return sizeof(Nominee) + width * sizeof(T); }

    [[nodiscard]] Cost cost(Shape part, Shape table) const {
        constexpr double steps_for_a_column = 8;  // its reduction, in the local panel's steps
        Cost local = FactorPanel<T>::cost(part, table);
        local.steps *= steps_for_a_column;
        return local;
    }
    void cpu(Block<T> part, Block<int> table) const;
    void cuda(gpu::Stream& stream, Block<T> part, Block<int> table) const;

private:
    /// The first of the part's rows that are this rank's to nominate.
    [[nodiscard]] Index first_candidate(Index width) const {
        return team->place() == 0 ? 0 : width;
    }
    struct Winner {
        Index in_panel;
        Index in_part;  ///< Or `Nominee::nobody`.
    };
    /// Finds the largest nominee of all ranks, and among equals the highest in the panel. `entries`
    /// has this rank's row of the part, and gets the winner's.
    Winner elect(Nominee mine, std::span<T> entries) const;
};

/// It has the local panel's name, and so its model.
template <class T>
void calibrate_spread_panel(const Workbench<T>& /*on*/, const auto& /*time*/) {}

}  // namespace inlay::codelets
