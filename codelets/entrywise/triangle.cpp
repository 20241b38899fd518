#include "codelets/entrywise/triangle.hpp"

namespace inlay::codelets {

template <class T>
void AddTriangle<T>::cpu(Block<const T> a, Block<T> b) const {
    b.for_each([&](Index row, Index col) {
        if (row == col ? diagonal == OnDiagonal::unchanged
                       : (row > col) != (triangle == Triangle::lower))
            return;
        const bool real = row == col && diagonal == OnDiagonal::real_parts;
        const auto term = [&](T factor, const T& entry) {
            if (factor == T(0)) return T(0);
            const T used = real ? T(std::real(entry)) : entry;
            return factor == T(1) ? used : factor * used;
        };
        T sum = term(alpha, a(row, col));
        if (conjugate) sum = inlay::conjugate(sum);
        if (beta != T(0)) sum += term(beta, b(row, col));
        b(row, col) = row == col && diagonal == OnDiagonal::ones ? T(1) : sum;
    });
}

template <class T>
void CopyDiagonal<T>::cpu(Block<const T> square, Block<T> column) const {
    column.for_each([&](Index i, Index down) {
        column(i, down) = down <= below && i + down < square.rows ? square(i + down, i) : T(0);
    });
}

INLAY_INSTANTIATE(AddTriangle);
INLAY_INSTANTIATE(CopyDiagonal);

}  // namespace inlay::codelets
