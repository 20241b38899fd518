#include "codelets/blas/trmm.hpp"

#include "codelets/vendor/blas.hpp"
#include "runtime/base/crew.hpp"

namespace inlay::codelets {

template <class T>
void Trmm<T>::cpu(Block<const T> a, Block<T> b) const {
    Crew::divide(b.cols, [&](int /*part*/, Range cols) {
        blas::trmm(triangle, diagonal, a, b.sub(0, cols.begin, b.rows, cols.size()));
    });
}

INLAY_INSTANTIATE(Trmm);

}  // namespace inlay::codelets
