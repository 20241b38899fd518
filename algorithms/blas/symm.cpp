#include "algorithms/blas/symm.hpp"

#include "algorithms/blas/blas_plan.hpp"
#include "algorithms/blas/gemm.hpp"
#include "algorithms/common/entrywise.hpp"
#include "algorithms/common/triangles.hpp"
#include "codelets/blas/symm.hpp"

namespace inlay {
namespace {

/// False if BLAS cannot take the tiles as they lie, or would be slower.
template <class T>
bool multiply_by_vendor(Graph& graph, const codelets::Symm<T>& codelet, const TiledMatrix<T>& a,
                        const TiledMatrix<T>& b, const TiledMatrix<T>& c) {
    if (!graph.has_gpus() || !a.is_one_tile() || a.conjugated() || b.conjugated() ||
        b.layout() != c.layout() || (codelet.hermitian && a.layout() != c.layout()))
        return false;
    const Index squares = ceil_div(a.rows(), widest_mirrored_on_gpu);
    const Cost of_products =
        cost_of<T>(2 * a.shape().entries() * double(c.cols()),
                   a.shape().entries() * (1 + 3 / double(squares)) + 2 * c.shape().entries());
    if (!is_one_call_quicker(graph, codelet.cost(a.shape(), b.shape(), c.shape()), of_products,
                             4 * squares))
        return false;
    std::vector<Range> parts;
    for (const Strip& strip : c.col_strips()) {
        const Range cols = parts.emplace_back(strip.indices.hull());
        if (!b.col_range(cols).is_one_tile() || !c.col_range(cols).is_one_tile()) return false;
    }
    for (const Range cols : parts) {
        const auto submit = [&](const auto& of_c) {
            graph.submit(codelet, read(a.only_tile()), read(b.col_range(cols).only_tile()), of_c);
        };
        const Tile<T> target = c.col_range(cols).only_tile();
        codelet.beta == T(0) ? submit(write(target)) : submit(readwrite(target));
    }
    return true;
}

}  // namespace

template <class T>
void symm(Graph& graph, Triangle triangle, bool hermitian, T alpha, const TiledMatrix<T>& a,
          const TiledMatrix<T>& b, T beta, const TiledMatrix<T>& c) {
    if (alpha == T(0) || c.empty()) return scale(graph, beta, c);
    if (multiply_by_vendor<T>(graph, {triangle, hermitian && is_complex<T>, alpha, beta}, a, b, c))
        return;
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
