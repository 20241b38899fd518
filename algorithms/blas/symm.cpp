#include "algorithms/blas/symm.hpp"

#include "algorithms/blas/gemm.hpp"
#include "algorithms/common/entrywise.hpp"
#include "algorithms/common/triangles.hpp"

namespace inlay {

template <class T>
void symm(Graph& graph, Triangle triangle, bool hermitian, T alpha, const TiledMatrix<T>& a,
          const TiledMatrix<T>& b, T beta, const TiledMatrix<T>& c) {
    if (alpha == T(0) || c.empty()) return scale(graph, beta, c);
    // A lone product scales C itself.
    if (mirrored_squares(graph, a).size() > 1) scale(graph, std::exchange(beta, 1), c);
    Triangles<T>::for_each_mirrored_part(
        graph, triangle, hermitian, a, [&](const TiledMatrix<T>& part, Range rows, Range cols) {
            gemm(graph, alpha, part, b.row_range(cols), beta, c.row_range(rows));
        });
}

#define INSTANTIATE(T) template decltype(symm<T>) symm<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
