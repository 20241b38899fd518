#include "codelets/entrywise/row_norms.hpp"

#include "codelets/entrywise/scale.hpp"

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

INLAY_INSTANTIATE(RowNorms);

}  // namespace inlay::codelets
