#pragma once

#include <optional>
#include <string>
#include <vector>

#include "algorithms/lu/lu_plan.hpp"
#include "drivers/common/machine.hpp"
#include "runtime/data/distribution.hpp"

namespace inlay::driver {

struct Balance {
    enum class Kind { where_unequal, measured, none, given };
    Kind kind = Kind::where_unequal;
    std::vector<double> column_weights;
};

/// Which rank stands where, and what share of the blocks each process row and column gets.
struct Arrangement {
    ProcessGrid grid;
    std::vector<double> row_weights;
    std::vector<double> col_weights;

    [[nodiscard]] RowOfWorkers workers(const Machine& machine) const;
    [[nodiscard]] double gflops(const Machine& machine) const;
    /// One that has the largest share.
    [[nodiscard]] int busiest_rank() const;
};

/// A grid for all the ranks, in whose columns like ranks can stand together.
GridSize choose_grid(const Machine& machine);

/// Gives the first ranks shares in proportion to `capability`, as far as a grid allows. Like
/// ranks share a process column, and those too slow to keep up with the panels get nothing.
Arrangement arrange_in_proportion(GridSize size, const std::vector<double>& capability);

/// What is solved, and how. HPL-MxP's two matrices are HPL's with another diagonal.
enum class Method { hpl, emulated, mxp_dominant, mxp_scaled };
inline bool is_mxp(Method method) {
    return method == Method::mxp_dominant || method == Method::mxp_scaled;
}

/// One system of equations, distributed over the machine.
struct Problem {
    Index order = 0;
    Index block = 1;  ///< NB, as asked for.
    Index width = 1;  ///< Of the panels and blocks in use.
    Arrangement arrangement;
    Method method = Method::hpl;
    bool beyond_gpu = false;  ///< It lives in host memory, and visits the GPUs.
    Network network{};
    PanelMethod panel_method = PanelMethod::automatic;

    /// Panels of up to this many rows are factored on one rank.
    [[nodiscard]] Index tallest_gathered() const;

    /// For a matrix beyond the GPUs: what a GPU takes for each column of the panels' width.
    [[nodiscard]] double bytes_for_a_column() const;

    /// Of the rank at this place in the grid.
    [[nodiscard]] HplMemory need(int row, int col) const;
    [[nodiscard]] HplMemory largest_need() const;
    /// Says where it does not fit, if it does not.
    [[nodiscard]] std::optional<std::string> shortage(const Machine& machine) const;
    [[nodiscard]] Distribution distribution() const;
    /// On rank 0, from its models and the others' speeds beside its own.
    [[nodiscard]] double predicted_seconds(const Machine& machine) const;
};

/// All that fixes a problem but its order. No block means the fastest.
struct Setting {
    GridSize grid;
    Layout mapping = Layout::row_major;
    Balance balance;
    std::optional<Index> block;
    Method method = Method::hpl;

    [[nodiscard]] Index block_for(Index order, RowOfWorkers workers) const {
        return block.value_or(
            (method == Method::hpl ? best_panel_width : best_mixed_width)(order, workers));
    }
};

/// Balances by speed, and leans toward memory only as far as the matrix needs to fit.
Problem lay_out(Index order, const Setting& setting, const Machine& machine);

/// The largest order, up to `limit`, that fits the GPUs, or the host where there are none. With a
/// `share`, it fills only that much of them.
Index largest_order(const Setting& setting, const Machine& machine, Index limit,
                    std::optional<double> share = {});

}  // namespace inlay::driver
