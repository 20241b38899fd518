#include "codelets/entrywise/hpl_generator.hpp"

#include <vector>

namespace inlay::codelets {
namespace {

/// Calls `visit(entry, row, col, is_on_diagonal)` for the tile's entries.
template <class T, class Visit>
void for_each_generated(const GenerateHpl<T>& part, Index cols, Visit visit) {
    Index row = 0;
    std::vector<HplSequence> columns;
    for (const Range& range : part.rows.ranges()) {
        columns.clear();
        for (Index col = 0; col < cols; ++col) {
            columns.emplace_back(range.begin, part.first_col + col, part.order);
        }
        for (Index in_matrix = range.begin; in_matrix < range.end; ++in_matrix, ++row) {
            for (Index col = 0; col < cols; ++col)
                visit(columns[col].next(), row, col, in_matrix == part.first_col + col);
        }
    }
}

}  // namespace

template <class T>
void GenerateHpl<T>::cpu(Block<T> tile) const {
    for_each_generated(*this, tile.cols,
                       [&](double entry, Index row, Index col, bool /*is_on_diagonal*/) {
                           tile(row, col) = T(entry);
                       });
}

void RoundHpl::cpu(Block<const double> both, Block<float> tile) const {
    for_each_generated(
        *this, tile.cols, [&](double entry, Index row, Index col, bool is_on_diagonal) {
            tile(row, col) = float(both(row, 0) * (is_on_diagonal ? entry + both(row, 1) : entry));
        });
}

// The rows' sequences are independent, so a core has several under way.
void MultiplyHpl::cpu(Block<const double> x, Block<double> sums) const {
    constexpr Index rows_at_once = 256;
    const HplSequence::Leap right(x.rows);
    std::vector<HplSequence> rows;
    for (Index first = 0; first < sums.rows; first += rows_at_once) {
        rows.clear();
        for (Index row = first; row < std::min(sums.rows, first + rows_at_once); ++row) {
            rows.emplace_back(first_row + row, 0, x.rows);
            sums(row, 0) = 0;
        }
        double* const own = &sums(first, 0);
        for (Index col = 0; col < x.rows; ++col) {
            const double factor = x(col, 0);
            for (std::size_t i = 0; i < rows.size(); ++i) {
                const double entry = rows[i].next(right);
                own[i] += (of_moduli ? std::abs(entry) : entry) * factor;
            }
        }
    }
}

void RaiseDiagonal::cpu(Block<const double> amounts, Block<double> square) const {
    for (Index i = 0; i < square.rows; ++i) square(i, i) += amounts(i, 0);
}

template struct GenerateHpl<float>;
template struct GenerateHpl<double>;

}  // namespace inlay::codelets
