#include "codelets/lu/permute_rows.hpp"

#include <algorithm>

namespace inlay::codelets {

template <class T>
void PermuteRows<T>::cpu(Block<T> tile) const {
    const Index group = tile.row_major ? std::min<Index>(16, tile.cols) : 1;
    std::vector<T> lifted(moves->size() * group);
    for (Index col = 0; col < tile.cols; col += group) {
        const Index width = std::min(group, tile.cols - col);
        for (std::size_t i = 0; i < moves->size(); ++i) {
            for (Index j = 0; j < width; ++j)
                lifted[i * group + j] = tile((*moves)[i].from, col + j);
        }
        for (std::size_t i = 0; i < moves->size(); ++i) {
            for (Index j = 0; j < width; ++j) tile((*moves)[i].to, col + j) = lifted[i * group + j];
        }
    }
}

INLAY_INSTANTIATE(PermuteRows);

}  // namespace inlay::codelets
