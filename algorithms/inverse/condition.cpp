#include "algorithms/inverse/condition.hpp"

#include <numeric>

#include "algorithms/blas/trsm.hpp"
#include "algorithms/common/host_columns.hpp"
#include "algorithms/common/norm.hpp"
#include "algorithms/common/triangles.hpp"
#include "codelets/entrywise/row_norms.hpp"
#include "codelets/qr/householder.hpp"

namespace inlay {
namespace {

/// Hager's method, with Higham's last vector. It never gives more than the norm, and seldom under
/// a third of it. `times(op, x)` is op of the matrix, times x.
template <class W>
double estimate_one_norm(Index order, const std::function<ColumnOf<W>(Op, ColumnOf<W>)>& times) {
    const auto length_of = [](const ColumnOf<W>& x) {
        return std::transform_reduce(x.begin(), x.end(), 0.0, std::plus(),
                                     [](W entry) { return std::abs(entry); });
    };
    constexpr int most_rounds = 5;
    ColumnOf<W> x(order, 1 / double(order));
    double best = 0;
    for (int round = 0; round < most_rounds; ++round) {
        x = times(Op::none, std::move(x));
        const double found = length_of(x);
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
    const double length = length_of(x);
    for (W& entry : x) entry /= length;
    return std::max(best, length_of(times(Op::none, std::move(x))));
}

}  // namespace

template <class T>
detail::OneNorm one_norm(Graph& graph, const TiledMatrix<T>& a, std::optional<Triangle> hermitian) {
    const auto in_units_of = [&](double unit) {
        const auto sums = weighted_row_sums(graph, hermitian ? a : a.transposed(), hermitian,
                                            {Column(a.rows(), 1 / unit)});
        detail::OneNorm largest{0, unit};
        for (const double sum : sums.front())
            largest.value = codelets::join_norms(codelets::VectorNorm::max, largest.value, sum);
        return largest;
    };
    // The plain norm needs no number for each row, of which there may be very many.
    const auto found = hermitian ? in_units_of(1) : detail::OneNorm{norm(graph, Norm::one, a)};
    return std::isinf(found.value) ? in_units_of(0x1p64) : found;
}

template <class T>
double estimate_rcond(Graph& graph, const TiledMatrix<T>& lower, Diagonal diagonal_of_lower,
                      const TiledMatrix<T>& upper, detail::OneNorm of_matrix) {
    if (lower.empty()) return 1;
    const auto [size, unit] = of_matrix;
    if (std::isnan(size)) return size;
    if (std::isinf(size) || size == 0) return 0;
    using W = Wide<T>;
    const Index order = lower.rows();
    // The vectors are scaled so that they and their solutions are within T's range.
    constexpr double least = codelets::least_safe_norm<T>;
    const double factor = size < 1 ? std::max(size, least) : std::max(1.0, size * least * unit);
    const double of_inverse = estimate_one_norm<W>(order, [&](Op op, ColumnOf<W> x) {
        const TiledMatrix<T> column = temporary_beside(graph, lower, {order, 1});
        for (W& entry : x) entry *= factor;
        write_columns(graph, {std::move(x)}, column);
        if (op == Op::none) {
            trsm(graph, Triangle::lower, diagonal_of_lower, lower, column);
            trsm(graph, Triangle::upper, Diagonal::non_unit, upper, column);
        } else {
            trsm(graph, Triangle::lower, Diagonal::non_unit, upper.adjoint(), column);
            trsm(graph, Triangle::upper, diagonal_of_lower, lower.adjoint(), column);
        }
        return read_columns(graph, column).front();
    });
    if (!std::isfinite(of_inverse) || of_inverse == 0) return 0;
    return std::min(1.0, 1 / (size / factor * unit * of_inverse));
}

#define INSTANTIATE(T)                          \
    template decltype(one_norm<T>) one_norm<T>; \
    template decltype(estimate_rcond<T>) estimate_rcond<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
