#include "codelets/entrywise/hpl_generator.hpp"

#include <vector>

namespace inlay::codelets {

template <class T>
void GenerateHpl<T>::cpu(Block<T> tile) const {
    Index row = 0;
    std::vector<HplSequence> columns;
    for (const Range& range : rows.ranges()) {
        columns.clear();
        for (Index col = 0; col < tile.cols; ++col) {
            columns.emplace_back(range.begin, first_col + col, order);
        }
        for (const Index end = row + range.size(); row < end; ++row) {
            for (Index col = 0; col < tile.cols; ++col) tile(row, col) = T(columns[col].next());
        }
    }
}

void RaiseDiagonal::cpu(Block<const double> amounts, Block<double> square) const {
    for (Index i = 0; i < square.rows; ++i) square(i, i) = raised(square(i, i), amounts(i, 0));
}

template struct GenerateHpl<float>;
template struct GenerateHpl<double>;

}  // namespace inlay::codelets
