#pragma once

#include <cmath>

#include "algorithms/blas/trsm.hpp"
#include "algorithms/cholesky/cholesky.hpp"
#include "algorithms/lu/lu.hpp"
#include "algorithms/mixed/coefficients.hpp"
#include "algorithms/mixed/gmres.hpp"

namespace inlay {

/// The power of two that brings this size just below 1.
inline double scale_for(double size) {
    constexpr int widest_exponent = 1000;
    int exponent = 0;
    if (std::isfinite(size)) std::frexp(size, &exponent);
    return std::ldexp(1.0, -std::clamp(exponent, -widest_exponent, widest_exponent));
}

inline Column scales_for(Column sizes) {
    std::ranges::transform(sizes, sizes.begin(), scale_for);
    return sizes;
}

template <class W>
ColumnsOf<W> with_rows_scaled(ColumnsOf<W> columns, const Column& scales) {
    for (ColumnOf<W>& column : columns) {
        for (std::size_t i = 0; i < scales.size(); ++i) column[i] *= scales[i];
    }
    return columns;
}

/// A, with FP32 factors to approximate its inverse. Those are of A scaled on both sides, so that
/// FP32 and FP16 hold its entries.
template <class T>
class ScaledSystem {
public:
    using Low = Single<T>;
    using Columns = ColumnsOf<T>;

    ScaledSystem(Graph& graph, const Coefficients<T>& a, TiledMatrix<Low> factors, Updates updates,
                 Pivoting pivoting)
        : graph_(graph),
          a_(a),
          factors_(std::move(factors)),
          row_norms_(moduli_times({Column(factors_.rows(), 1)}).front()) {
        const std::optional<ColumnOf<T>> diagonal = a.definite_diagonal(graph);
        hermitian_ = diagonal.has_value();
        const Index info =
            diagonal ? factor_definite(*diagonal, updates) : factor_general(updates, pivoting);
        // Ranks outside the grid have not seen the factors, so they must be told.
        singular_ = largest_of_ranks(graph_, double(info)) > 0;
    }

    [[nodiscard]] bool singular() const { return singular_; }
    [[nodiscard]] const Column& row_norms() const { return row_norms_; }

    ColumnsOf<double> moduli_times(const ColumnsOf<double>& weights) {
        return a_.moduli_times(graph_, weights);
    }
    Columns times(const Columns& x) { return a_.times(graph_, x); }

    /// Nearly inverse(A) B.
    Columns precondition(Columns b) {
        b = with_rows_scaled(std::move(b), scales_before_);
        Column into_range;  // of FP32, for each column
        for (ColumnOf<T>& column : b) {
            into_range.push_back(scale_for(largest_magnitude(column)));
            for (T& entry : column) entry *= into_range.back();
            for (std::size_t i = 0; i < pivot_rows_.size(); ++i)
                std::swap(column[i], column[pivot_rows_[i]]);
        }
        const auto x = columns_beside<Low>(graph_, factors_.store()->distribution(), std::ssize(b));
        write_columns(graph_, b, x);
        if (hermitian_) {
            solve_with_cholesky(graph_, Triangle::lower, factors_, x);
        } else {
            trsm(graph_, Triangle::lower, Diagonal::unit, factors_, x);
            trsm(graph_, Triangle::upper, Diagonal::non_unit, factors_, x);
        }
        Columns solved = with_rows_scaled(read_columns(graph_, x), scales_after_);
        for (std::size_t j = 0; j < solved.size(); ++j) {
            for (T& entry : solved[j]) entry /= into_range[j];
        }
        return solved;
    }

private:
    /// The LU of R A C.
    Index factor_general(Updates updates, Pivoting pivoting) {
        scales_before_ = scales_for(row_norms_);
        a_.round_into(graph_, scales_before_, factors_);
        scales_after_ = scales_for(row_sums(graph_, factors_.transposed()));
        const auto [least, most] = std::ranges::minmax(scales_after_);
        if (least >= 0.5 && most <= 16) scales_after_.clear();  // near enough to save a pass
        if (!scales_after_.empty())
            scale_rows(graph_, scales_after_, factors_.transposed(), factors_.transposed());
        const HostValue<RowPivots> pivots = factor_lu(graph_, factors_, updates, {}, pivoting);
        pivot_rows_ = pivots.wait(graph_).rows;
        return pivots.get().first_zero;
    }

    /// The Cholesky factor of D A D, whose diagonal is near 1. The rows are scaled first, so they
    /// take D's typical size from the columns too.
    Index factor_definite(const ColumnOf<T>& diagonal, Updates updates) {
        Column roots;
        for (const T entry : diagonal) roots.push_back(std::sqrt(std::abs(std::real(entry))));
        const Column both_sides = scales_for(std::move(roots));
        const auto [least, most] = std::ranges::minmax(both_sides);
        const double typical = scale_for(1 / (std::sqrt(least) * std::sqrt(most)));
        scales_before_ = both_sides;
        for (double& scale : scales_before_) scale *= typical;
        scales_after_ = both_sides;
        for (double& scale : scales_after_) scale /= typical;

        a_.round_into(graph_, scales_before_, factors_);
        scale_rows(graph_, scales_after_, factors_.transposed(), factors_.transposed());
        return first_bad_minor(factor_cholesky(graph_, factors_, updates).wait(graph_));
    }

    Graph& graph_;
    const Coefficients<T>& a_;
    TiledMatrix<Low> factors_;
    Column row_norms_;
    // What turns the factors' inverse into that of A. Each is empty where there is nothing to do.
    std::vector<Index> pivot_rows_;
    Column scales_before_;
    Column scales_after_;
    bool hermitian_ = false;
    bool singular_ = false;
};

}  // namespace inlay
