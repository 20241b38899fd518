#include "interfaces/drop_in/scalapack/svd.hpp"

namespace inlay::drop_in::scalapack {
namespace {

/// ScaLAPACK counts a process's share as if the sub-matrix were at the matrix's corner.
Index share_at_corner(Dimension dimension, int process) {
    dimension.me = process;
    return dimension.mine_before(dimension.count);
}

}  // namespace

std::optional<Index> least_for_svd(Type type, const Operand& a, const Operand& u,
                                   const Operand& vh) {
    const Grid grid = grid_of(a.stored);
    const auto of_a = describe(grid, type, a);
    const auto of_u = describe(grid, type, u);
    const auto of_vh = describe(grid, type, vh);
    if (!of_a || !of_u || !of_vh) return {};
    const auto [k, longer] = std::minmax(a.shape.rows, a.shape.cols);
    const Index nb = of_a->cols.block;
    const Index rows = share_at_corner(of_a->rows, grid.my_row);
    const Index cols = share_at_corner(of_a->cols, grid.my_col);
    const Index to_reduce = std::max({nb * (rows + cols + 1) + cols, share_at_corner(of_a->rows, 0),
                                      share_at_corner(of_a->cols, 0)});

    // It deals the rows of U, and the columns of V^H, to all processes in turn.
    const int me = grid.my_row * grid.cols + grid.my_col;
    const Index dealt = (u.shape.rows + grid.size() - 1 - me) / grid.size() +
                        (vh.shape.cols + grid.size() - 1 - me) / grid.size();
    Index to_iterate = std::max<Index>(1, 4 * k);
    const auto make_room_to_reflect = [&](Index lines) {
        to_iterate = std::max(to_iterate, std::max(nb * (nb - 1) / 2, lines * nb) + nb * nb);
    };
    if (u.shape.rows > 0) make_room_to_reflect(rows + share_at_corner(of_u->cols, grid.my_col));
    if (vh.shape.cols > 0) make_room_to_reflect(cols + share_at_corner(of_vh->rows, grid.my_row));
    return 1 + (type >= Type::c ? 2 : 6) * longer + std::max(to_reduce, k * dealt + to_iterate);
}

}  // namespace inlay::drop_in::scalapack
