#include "codelets/eigen/apply_merges.hpp"

#include <memory>

#include "codelets/base/widest_vectors.hpp"

namespace inlay::codelets {

template <class R>
void ApplyMerges<R>::cpu(Block<const double> table, Block<R> x, Block<R> work) const {
    const MergeTable level{table, vectors};
    const auto generate = [&](Block<R> u, Index row, Index root) {
        with_widest_vectors([&]<int>() __attribute__((always_inline)) {
            for (Index j = 0; j < u.cols; ++j) {
                R* const column = &u(0, j);
                for (Index i = 0; i < u.rows; ++i) column[i] = R(level.entry(row + i, root + j));
            }
        });
    };
    if (chosen.empty()) {
        constexpr Index side = 384;  // a core's second cache holds it
        const auto room = std::make_unique_for_overwrite<R[]>(side * side);
        multiply(OnCore{}, generate, {room.get(), side, side, side}, x, work);
    }
    for (Index col = 0; col < x.cols; ++col) {
        for (Index row = 0; row < x.rows; ++row) {
            if (!chosen.empty()) {
                work(row, col) = R(level.any_entry(row, chosen[col]));
            } else if (level.has_deflated(row)) {
                work(row, col) = x(row, col);
            }
        }
        for (Index row = 0; row < x.rows; ++row)
            x(level.index(MergeTable::source, row), col) = work(row, col);
        level.unrotate(rotations, &x(0, col));
    }
}

template struct ApplyMerges<float>;
template struct ApplyMerges<double>;

}  // namespace inlay::codelets
