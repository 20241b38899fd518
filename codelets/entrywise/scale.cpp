#include "codelets/entrywise/scale.hpp"

#include <algorithm>

namespace inlay::codelets {

template <class T>
void Scale<T>::cpu(Block<T> a) const {
    if (a.row_major) a = a.transposed();
    for (Index col = 0; col < a.cols; ++col) {
        T* line = &a(0, col);
        if (factor == Compute<T>(0)) {
            std::fill_n(line, a.rows, T(0));
        } else {
            for (Index row = 0; row < a.rows; ++row) line[row] = T(Compute<T>(line[row]) * factor);
        }
    }
}

INLAY_INSTANTIATE_WITH_NARROW(Scale);

}  // namespace inlay::codelets
