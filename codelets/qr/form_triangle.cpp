#include "codelets/qr/form_triangle.hpp"

namespace inlay::codelets {

template <class T>
void FormTriangle<T>::cpu(Block<T> gram, Block<T> t) const {
    t.for_each([&](Index row, Index col) {
        gram(row, col) *= tau[row];
        t(row, col) = row == col ? tau[row] : T(0);
    });
    solve.cpu(gram, t);
}

INLAY_INSTANTIATE(FormTriangle);

}  // namespace inlay::codelets
