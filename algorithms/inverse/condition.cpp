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
double estimate_one_norm(Index order, const std::function<ColumnsOf<W>(Op, ColumnsOf<W>)>& times) {
    const auto size_of = [](W entry) { return std::abs(entry); };
    const auto length_of = [&](const ColumnOf<W>& x) {
        return std::transform_reduce(x.begin(), x.end(), 0.0, std::plus(), size_of);
    };
    constexpr int most_rounds = 5;
    ColumnOf<W> zigzag(order);
    for (Index i = 0; i < order; ++i)
        zigzag[i] = (i % 2 == 0 ? 1 : -1) * (1 + double(i) / double(std::max<Index>(1, order - 1)));
    const double length = length_of(zigzag);
    for (W& entry : zigzag) entry /= length;
    // Two columns take hardly longer than one.
    const ColumnsOf<W> first = times(Op::none, {ColumnOf<W>(order, 1 / double(order)), zigzag});
    ColumnOf<W> x = first.front();
    double best = 0;
    Index column = 0;
    for (int round = 1;; ++round) {
        if (round > 1) x = times(Op::none, {x}).front();
        const double found = length_of(x);
        if (!std::isfinite(found)) return found;
        if (round > 1 && found <= best) break;
        best = found;
        if (round == most_rounds) break;
        for (W& entry : x) entry = entry == W(0) ? W(1) : entry / std::abs(entry);
        const ColumnOf<W> slopes = times(Op::adjoint, {x}).front();
        // None is above the norm.
        if (!std::ranges::all_of(slopes, [&](W slope) { return std::isfinite(size_of(slope)); }))
            return HUGE_VAL;
        const auto steepest = std::ranges::max_element(slopes, {}, size_of);
        if (round > 1 && size_of(slopes[column]) == size_of(*steepest)) break;
        column = steepest - slopes.begin();
        x.assign(order, 0);
        x[column] = 1;
    }
    return codelets::join_norms(codelets::VectorNorm::max, best, length_of(first.back()));
}

/// The largest sum along a row of a square. In the larger unit, no row's sum overflows.
template <class T>
detail::OneNorm largest_row_sum(Graph& graph, Index order, const PartsOf<T>& parts,
                                bool is_known_to_overflow = false) {
    detail::OneNorm largest{0, is_known_to_overflow ? 0x1p32 : 1};
    const auto sums =
        weighted_row_sums_of_parts<T>(graph, order, parts, {Column(order, 1 / largest.unit)});
    for (const double sum : sums.front())
        largest.value = codelets::join_norms(codelets::VectorNorm::max, largest.value, sum);
    return std::isinf(largest.value) && !is_known_to_overflow
               ? largest_row_sum<T>(graph, order, parts, true)
               : largest;
}

template <class T>
detail::OneNorm one_norm_of_triangle(Graph& graph, Triangle triangle, Diagonal diagonal,
                                     const TiledMatrix<T>& a) {
    return largest_row_sum<T>(graph, a.rows(), [&](const auto& visit) {
        for_each_part_of_triangle(
            mirrored_squares(graph, a), triangle,
            [&](Range rows, Range cols) { visit(a.sub(rows, cols).transposed(), cols, rows); },
            [&](Range block) {
                const TiledMatrix<T> square = a.sub(block, block);
                const TiledMatrix<T> whole = temporary_beside(graph, square, square.shape());
                Triangles<T>::copy_among_zeros(graph, triangle, diagonal, square, whole);
                visit(whole.transposed(), block, block);
            });
    });
}

}  // namespace

template <class T>
detail::OneNorm one_norm(Graph& graph, const TiledMatrix<T>& a, std::optional<Triangle> mirrored,
                         bool hermitian) {
    if (mirrored) {
        return largest_row_sum<T>(graph, a.rows(), [&](const auto& visit) {
            Triangles<T>::for_each_mirrored_part(graph, *mirrored, hermitian, a, visit);
        });
    }
    // The plain norm needs no number for each row, of which there may be very many.
    if (const double plain = norm(graph, Norm::one, a); !std::isinf(plain)) return {plain};
    const auto whole = [&](const auto& visit) {
        visit(a.transposed(), a.all_cols(), a.all_rows());
    };
    return largest_row_sum<T>(graph, std::max(a.rows(), a.cols()), whole, true);
}

template <class T>
double Condition<T>::estimate(Graph& graph, const TiledMatrix<T>& factors,
                              std::optional<Triangle> triangle, detail::OneNorm of_matrix,
                              const Solve& solve) {
    if (factors.empty()) return 1;
    const auto [size, unit] = of_matrix;
    if (std::isnan(size)) return size;
    if (std::isinf(size) || size == 0) return 0;
    using W = Wide<T>;
    const Index order = factors.rows();
    // The vectors are scaled so that they and their solutions are within T's range.
    constexpr double least = codelets::least_safe_norm<T>;
    const double factor = size < 1 ? std::max(size, least) : std::max(1.0, size * least * unit);
    const double of_inverse = estimate_one_norm<W>(order, [&](Op op, ColumnsOf<W> x) {
        const TiledMatrix<T> columns = temporary_beside(graph, factors, {order, std::ssize(x)});
        for (ColumnOf<W>& column : x) {
            for (W& entry : column) entry *= factor;
        }
        write_columns(graph, x, columns);
        solve(op, columns);
        return read_columns(graph, columns);
    });
    if (std::isfinite(of_inverse))
        return of_inverse == 0 ? 0 : 1 / (size / factor * unit * of_inverse);
    // An overflow leaves NaNs too.
    const double of_factors = one_norm(graph, factors, triangle, false).value;
    return std::isnan(of_factors) ? of_factors : 0;
}

template <class T>
double Condition<T>::of_lu(Graph& graph, Norm kind, const TiledMatrix<T>& factors, double norm) {
    return estimate(graph, factors, {}, {norm}, [&](Op op, const TiledMatrix<T>& column) {
        if ((op == Op::none) == (kind == Norm::one)) {
            trsm(graph, Triangle::lower, Diagonal::unit, factors, column);
            trsm(graph, Triangle::upper, Diagonal::non_unit, factors, column);
        } else {
            trsm(graph, Triangle::lower, Diagonal::non_unit, factors.adjoint(), column);
            trsm(graph, Triangle::upper, Diagonal::unit, factors.adjoint(), column);
        }
    });
}

template <class T>
double Condition<T>::of_triangle(Graph& graph, Norm kind, Triangle triangle, Diagonal diagonal,
                                 const TiledMatrix<T>& a) {
    if (kind == Norm::infinity)
        return of_triangle(graph, Norm::one, opposite(triangle), diagonal, a.transposed());
    detail::OneNorm of_matrix = one_norm_of_triangle(graph, triangle, diagonal, a);
    if (!graph.has_entries()) of_matrix.value = 1;
    const double found =
        estimate(graph, a, triangle, of_matrix, [&](Op op, const TiledMatrix<T>& column) {
            op == Op::none ? trsm(graph, triangle, diagonal, a, column)
                           : trsm(graph, opposite(triangle), diagonal, a.adjoint(), column);
        });
    return std::isnan(found) ? 0 : std::min(1.0, found);
}

template <class T>
double Condition<T>::of_cholesky(Graph& graph, Triangle triangle, const TiledMatrix<T>& factor,
                                 double norm) {
    const TiledMatrix<T> lower = triangle == Triangle::lower ? factor : factor.adjoint();
    return estimate(graph, factor, triangle, {norm}, [&](Op /*op*/, const TiledMatrix<T>& column) {
        trsm(graph, Triangle::lower, Diagonal::non_unit, lower, column);
        trsm(graph, Triangle::upper, Diagonal::non_unit, lower.adjoint(), column);
    });
}

#define INSTANTIATE(T) template decltype(one_norm<T>) one_norm<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE
INLAY_INSTANTIATE(Condition);

}  // namespace inlay
