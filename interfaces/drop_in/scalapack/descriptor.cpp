#include "interfaces/drop_in/scalapack/descriptor.hpp"

#include "interfaces/drop_in/common/next_library.hpp"

namespace inlay::drop_in::scalapack {
namespace {

constexpr int plain_type = 1;
constexpr int type_with_first_block = 2;

// ScaLAPACK gives a sub-matrix as an address, a row and a column from 1, and a descriptor.
std::pair<Index, Index> start_of(Stored matrix) {
    return {*static_cast<const int*>(matrix.arguments[1]),
            *static_cast<const int*>(matrix.arguments[2])};
}

const int* descriptor_of(Stored matrix) {
    return static_cast<const int*>(matrix.arguments[3]);
}

/// The block size with which the sub-matrix is block-cyclic from its own first index.
std::optional<Index> block_of_part(const Dimension& dimension) {
    if (dimension.processes == 1 || dimension.starts_at_corner()) return dimension.block;
    if (dimension.count <= dimension.rest_of_block())
        return std::max(dimension.block, dimension.count);
    return {};
}

}  // namespace

bool Dimension::valid() const {
    return extent >= 0 && first_block >= 1 && block >= 1 && source >= 0 && source < processes &&
           begin >= 0 && count >= 0 && (count == 0 || begin + count <= extent);
}

int Dimension::owner(Index index) const {
    if (index < first_block) return source;
    return int((source + 1 + (index - first_block) / block) % processes);
}

Index Dimension::mine_before(Index index) const {
    const Index in_first = me == source ? std::min(index, first_block) : 0;
    const Index later = std::max<Index>(0, index - first_block);
    const Index turn = (me - source - 1 + processes) % processes;
    const Index round = block * processes;
    return in_first + later / round * block +
           std::clamp<Index>(later % round - turn * block, 0, block);
}

Index Dimension::rest_of_block() const {
    return begin < first_block ? first_block - begin : block - (begin - first_block) % block;
}

Grid grid_of(Stored matrix) {
    static Next<void(const int*, int*, int*, int*, int*)> grid_info("blacs_gridinfo_");
    Grid grid{descriptor_of(matrix)[1]};
    grid_info.get()(&grid.context, &grid.rows, &grid.cols, &grid.my_row, &grid.my_col);
    return grid;
}

bool lie_alike(Stored a, Stored b) {
    constexpr int before_ld = 8;
    return start_of(a) == start_of(b) &&
           std::equal(descriptor_of(a), descriptor_of(a) + before_ld, descriptor_of(b));
}

std::optional<SubMatrix> describe(const Grid& grid, Type type, const Operand& operand) {
    const int* field = descriptor_of(operand.stored);
    if (field[0] != plain_type && field[0] != type_with_first_block) return {};
    if (field[1] != grid.context) return {};
    // The second type has the first block's size in fields 4 and 5, and the rest two places on.
    const int* rest = field + (field[0] == plain_type ? 4 : 6);
    Array array = operand.array(rest[4]);
    const auto [row, col] = start_of(operand.stored);
    const Dimension down{field[2],  field[4],    rest[0], rest[2],
                         grid.rows, grid.my_row, row - 1, array.rows};
    const Dimension across{field[3],  field[5],    rest[1], rest[3],
                           grid.cols, grid.my_col, col - 1, array.cols};
    if (!down.valid() || !across.valid()) return {};
    const auto row_block = block_of_part(down);
    const auto col_block = block_of_part(across);
    if (!row_block || !col_block) return {};

    const auto entry_bytes = Index(with_type(type, [](auto entry) { return sizeof entry; }));
    const Index skipped =
        down.mine_before(down.begin) + across.mine_before(across.begin) * array.ld;
    if (array.data != nullptr)
        array.data = static_cast<std::byte*>(array.data) + skipped * entry_bytes;
    if (grid.size() > 1) {
        array.spread = {*row_block,
                        *col_block,
                        grid.rows,
                        grid.cols,
                        Layout::row_major,
                        down.owner(down.begin),
                        across.owner(across.begin)};
    }
    return SubMatrix{down, across, array, field[0] == plain_type,
                     array.ld >= std::max<Index>(1, down.mine_before(down.extent))};
}

}  // namespace inlay::drop_in::scalapack
