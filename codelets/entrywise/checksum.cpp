#include "codelets/entrywise/checksum.hpp"

#include <bit>

namespace inlay::codelets {

void Checksum::cpu(Block<const double> tile, Block<std::uint64_t> sum) const {
    const Block<const double> stored = tile.row_major ? tile.transposed() : tile;
    std::uint64_t total = 0;
    for (Index col = 0; col < stored.cols; ++col) {
        const double* const column = &stored(0, col);
        for (Index row = 0; row < stored.rows; ++row)
            total +=
                checksum_part(std::bit_cast<std::uint64_t>(column[row]), col * stored.rows + row);
    }
    *sum.data = total;
}

}  // namespace inlay::codelets
