#pragma once

#include "runtime/base/block.hpp"
#include "runtime/data/distribution.hpp"
#include "runtime/machine/network.hpp"

namespace inlay {

constexpr Index widest_panel = 4096;

/// The workers that share a matrix's columns: those of one process row.
struct RowOfWorkers {
    int cores = 0;
    int gpus = 0;             ///< If there are any, the cores do not count.
    double width_factor = 1;  ///< Of the GPUs.
};

/// The panel width at which LU of this order runs fastest.
Index best_panel_width(Index order, RowOfWorkers workers);

/// The width that LU uses when asked for blocks of `block`: a multiple of it where such narrow
/// panels would be slow, and less where a panel would double the memory.
Index panel_width_for(Index block, Index order, RowOfWorkers workers);

/// The same as `best_panel_width`, for updates in FP16 or emulated ones, which need more depth.
Index best_mixed_width(Index order, RowOfWorkers workers);

/// At most `width`, and narrow enough that a GPU holds many columns of a matrix that does not fit.
Index width_beyond_gpu(Index width, double column_bytes, double gpu_bytes);
constexpr Index least_columns_on_gpu = 24;

/// Panels of up to this many rows are gathered on one rank, and taller ones stay spread.
Index tallest_gathered_panel(PanelMethod method, const Network& network, Shape matrix, Index width,
                             GridSize grid, std::size_t entry_bytes);

/// How many entries LU may keep in temporaries, on a rank that holds `local` of the matrix.
double lu_workspace_entries(Index width, Shape local, GridSize grid, Index tallest_gathered,
                            double piece_entries);

}  // namespace inlay
