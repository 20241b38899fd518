#pragma once

#include "algorithms/common/plan.hpp"

namespace inlay {

constexpr Index widest_panel = 4096;

/// The panel width at which LU of this order runs fastest.
Index best_panel_width(Index order, RowOfWorkers workers);

/// The width that LU uses when asked for blocks of `block`: a multiple of it where such narrow
/// panels would be slow, and less where a panel would double the memory.
Index panel_width_for(Index block, Index order, RowOfWorkers workers);

/// The same as `best_panel_width`, for updates in FP16 or emulated ones, which need more depth.
Index best_mixed_width(Index order, RowOfWorkers workers);

/// At most `width`, and narrow enough that a GPU holds many columns of a matrix that does not fit.
Index width_beyond_gpu(Index width, double column_bytes, double gpu_bytes);

/// Panels of up to this many rows are gathered on one rank, and taller ones stay spread.
Index tallest_gathered_panel(PanelMethod method, const Network& network, Shape matrix, Index width,
                             GridSize grid, std::size_t entry_bytes);

/// Whether each process row solves for the rows of U itself. That takes one message's time in place
/// of several, and fewer bytes, but a difference in U's last bit could grow by L's inverse.
bool all_rows_solve(const Network& network, int process_rows, Index width, bool for_next_panel);

/// Whether a step's row exchanges would hold up the next panel's messages on the link.
bool exchanges_crowd_the_link(const Network& network, int process_rows, Index rows_left);

/// How many entries LU may keep in temporaries, on a rank that holds `local` of the matrix.
double lu_workspace_entries(Index width, Shape local, GridSize grid, Index tallest_gathered,
                            double piece_entries);

/// The panel width that suits a factorization of this matrix, were it free to choose.
Index panel_width(const Target& target, const MatrixInfo& a, Updates updates = Updates::exact);
/// The bytes of this rank's temporaries in an LU with panels of this width.
double lu_workspace(const Target& target, const MatrixInfo& a, Index width);
/// The most bytes that a rank holds of a copy in blocks of this width.
double lu_copy(const MatrixInfo& a, Index width);

/// Whether a local matrix is one panel, which is factored where it lies and not in a copy.
inline bool is_factored_in_place(Shape a, Index width, Layout layout) {
    return std::min(a.rows, a.cols) <= width && layout == Layout::column_major;
}

/// It has a width where A's blocks cannot be panels, and LU works in a copy.
Plan plan_lu(const Target& target, const MatrixInfo& a);

/// The bytes that HPL's solve takes on a rank, at most.
struct HplMemory {
    /// With the matrix dealt to these GPUs.
    [[nodiscard]] double on_each_gpu(Index order, Index width, std::size_t gpus) const;

    double matrix = 0;
    double workspace = 0;
};
HplMemory plan_hpl(Index order, Index width, Shape local, GridSize grid, Index tallest_gathered,
                   const Network& network);

}  // namespace inlay
