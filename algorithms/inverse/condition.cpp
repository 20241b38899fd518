#include "algorithms/inverse/condition.hpp"

#include <numeric>

#include "algorithms/blas/trsm.hpp"
#include "algorithms/common/host_columns.hpp"
#include "algorithms/common/triangles.hpp"

namespace inlay {
namespace {

/// Hager's method, with Higham's last vector. It never gives more than the norm, and seldom under
/// a third of it. `times(op, x)` is op of the matrix, times x.
template <class W>
double estimate_one_norm(Index order, const std::function<ColumnOf<W>(Op, ColumnOf<W>)>& times) {
    const auto one_norm = [](const ColumnOf<W>& x) {
        return std::transform_reduce(x.begin(), x.end(), 0.0, std::plus(),
                                     [](W entry) { return std::abs(entry); });
    };
    constexpr int most_rounds = 5;
    ColumnOf<W> x(order, 1 / double(order));
    double best = 0;
    for (int round = 0; round < most_rounds; ++round) {
        x = times(Op::none, std::move(x));
        const double found = one_norm(x);
        if (!std::isfinite(found)) return found;
        if (round > 0 && found <= best) break;
        best = found;
        for (W& entry : x) entry = entry == W(0) ? W(1) : entry / std::abs(entry);
        const ColumnOf<W> slopes = times(Op::adjoint, std::move(x));
        const auto steepest =
            std::ranges::max_element(slopes, {}, [](W entry) { return std::abs(entry); });
        x.assign(order, 0);
        x[steepest - slopes.begin()] = 1;
    }
    for (Index i = 0; i < order; ++i)
        x[i] = (i % 2 == 0 ? 1 : -1) * (1 + double(i) / double(order));
    const double length = one_norm(x);
    for (W& entry : x) entry /= length;
    return std::max(best, one_norm(times(Op::none, std::move(x))));
}

}  // namespace

template <class T>
double estimate_rcond(Graph& graph, const TiledMatrix<T>& lower, Diagonal diagonal_of_lower,
                      const TiledMatrix<T>& upper) {
    if (lower.empty()) return 1;
    using W = Wide<T>;
    const Index order = lower.rows();
    const auto norm_of = [&](bool inverse, double factor) {
        const auto apply = inverse ? trsm<T> : trmm<T>;
        return estimate_one_norm<W>(order, [&](Op op, ColumnOf<W> x) {
            const TiledMatrix<T> column = temporary_beside(graph, lower, {order, 1});
            for (W& entry : x) entry *= factor;
            write_columns(graph, {std::move(x)}, column);
            const bool adjoint = op == Op::adjoint;
            for (const bool by_lower : {inverse != adjoint, inverse == adjoint}) {
                const TiledMatrix<T>& a = by_lower ? lower : upper;
                apply(graph, by_lower != adjoint ? Triangle::lower : Triangle::upper,
                      by_lower ? diagonal_of_lower : Diagonal::non_unit, adjoint ? a.adjoint() : a,
                      column);
            }
            return read_columns(graph, column).front();
        });
    };
    // The vectors are scaled where the norm of a huge matrix, or of a tiny one's inverse, would
    // overflow.
    double shrink = 1;
    double of_matrix = norm_of(false, shrink);
    if (!std::isfinite(of_matrix)) of_matrix = norm_of(false, shrink = 0x1p-40);
    if (std::isnan(of_matrix)) return of_matrix;
    const double factor = std::min(1.0, of_matrix);
    const double of_inverse = norm_of(true, factor);
    if (!std::isfinite(of_inverse) || of_inverse == 0) return 0;
    return std::min(1.0, shrink / (of_matrix / factor * of_inverse));
}

#define INSTANTIATE(T) \
    template double estimate_rcond(Graph&, const TiledMatrix<T>&, Diagonal, const TiledMatrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
