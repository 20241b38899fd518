#include "codelets/entrywise/row_norms.hpp"

#include <vector>

#include "codelets/entrywise/scale.hpp"
#include "codelets/vendor/blas.hpp"

namespace inlay::codelets {
namespace {

template <VectorNorm Kind, class T>
void accumulate(Block<const T> a, double* norms) {
    const auto join = [](double norm, T entry) { return join_norms(Kind, norm, std::abs(entry)); };
    if (a.row_major) {
        for (Index row = 0; row < a.rows; ++row) {
            double norm = 0;
            for (Index col = 0; col < a.cols; ++col) norm = join(norm, a.data[row * a.ld + col]);
            norms[row] = norm;
        }
        return;
    }
    for (Index col = 0; col < a.cols; ++col) {
        const T* column = &a(0, col);
        for (Index row = 0; row < a.rows; ++row) norms[row] = join(norms[row], column[row]);
    }
}

}  // namespace

template <class T>
void RowNorms<T>::cpu(Block<const T> a, Block<double> norms) const {
    Scale<double>{0}.cpu(norms);
    switch (kind) {
        case VectorNorm::max:
            return accumulate<VectorNorm::max>(a, norms.data);
        case VectorNorm::one:
            return accumulate<VectorNorm::one>(a, norms.data);
        case VectorNorm::two:
            return accumulate<VectorNorm::two>(a, norms.data);
    }
}

template <class T>
void WeightedRowSums<T>::cpu(Block<const T> a, Block<const double> weights,
                             Block<double> sums) const {
    constexpr Index side = 192;  // such a square of moduli stays in a core's L2 cache
    std::vector<double> room(std::min(side, a.rows) * std::min(side, a.cols));
    Scale<double>{0}.cpu(sums);
    for (Index col = 0; col < a.cols; col += side) {
        for (Index row = 0; row < a.rows; row += side) {
            const Block<const T> part =
                a.sub(row, col, std::min(side, a.rows - row), std::min(side, a.cols - col));
            const Block<double> moduli{room.data(), part.rows, part.cols,
                                       a.row_major ? part.cols : part.rows, a.row_major};
            part.for_each([&](Index i, Index j) { moduli(i, j) = std::abs(Wide<T>(part(i, j))); });
            blas::gemm(1.0, moduli, weights.row_range(col, part.cols), 1.0,
                       sums.row_range(row, part.rows));
        }
    }
}

INLAY_INSTANTIATE(RowNorms);
INLAY_INSTANTIATE(WeightedRowSums);

}  // namespace inlay::codelets
