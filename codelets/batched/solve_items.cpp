#include "codelets/batched/solve_items.hpp"

#include "codelets/batched/padded.hpp"
#include "codelets/blas/trsm.hpp"

namespace inlay::codelets {
namespace padded {

/// Each line of X is a row.
template <class T, int Bytes>
void substitute(const TriangularFactor& factor, Block<const T> a, Index width,
                const Lines<T, Bytes>& x) {
    const Index order = a.rows;
    const Index right = a.col_stride();
    const bool lower = factor.triangle == Triangle::lower;
    for (Index step = 0; step < order; ++step) {
        const Index i = lower ? step : order - 1 - step;
        const T* const row = &a(i, 0);
        subtract_lines(
            x[i], x, lower ? Range{0, i} : Range{i + 1, order},
            [&](Index k) { return row[k * right]; }, 0, width);
        if (factor.diagonal == Diagonal::non_unit) divide(x[i], 0, width, row[i * right]);
    }
}

/// The steps of SolveItems on one column, where it lies.
template <class T>
void solve_column(const SolveItems<T>& solve, Block<const T> a, std::span<const Index> pivots,
                  T* x) {
    const Index order = a.rows;
    for (Index i = 0; i < std::ssize(pivots); ++i) std::swap(x[i], x[pivots[i] - 1]);
    for (const TriangularFactor& factor : std::span(solve.factors, solve.factor_count)) {
        const Block<const T> t = factor.transposed ? a.transposed() : a;
        const Index down = t.row_stride();
        const bool lower = factor.triangle == Triangle::lower;
        for (Index step = 0; step < order; ++step) {
            const Index j = lower ? step : order - 1 - step;
            const T* const column = &t(0, j);
            if (factor.diagonal == Diagonal::non_unit) divide(x, j, j + 1, column[j * down]);
            const T found = x[j];
            for (Index i = lower ? j + 1 : 0; i < (lower ? order : j); ++i)
                x[i] -= times(column[i * down], found);
        }
    }
}

/// The steps of SolveItems on some columns of one item's B.
template <class T, int Bytes>
class StripSolver {
public:
    StripSolver(const SolveItems<T>& solve, bool conjugated, Index order, Index widest)
        : solve_(solve), conjugated_(conjugated), x_(order, widest) {}

    void operator()(Block<const T> a, std::span<const Index> pivots, Block<T> b) const {
        if (solve_.inverts) {
            std::fill_n(x_[0], b.rows * x_.pitch(), T(0));
            for (Index i = 0; i < b.rows; ++i) x_[i][i] = 1;
        } else {
            x_.load_columns(b.transposed());
        }
        const auto swap_rows = [&](Index i) {
            for (Index col = 0; col < b.cols; ++col) std::swap(x_[i][col], x_[pivots[i] - 1][col]);
        };
        for (Index i = 0; !solve_.swaps_last && i < std::ssize(pivots); ++i) swap_rows(i);
        for (const TriangularFactor& factor : std::span(solve_.factors, solve_.factor_count))
            divide_by(factor, factor.transposed ? a.transposed() : a, b.cols);
        for (Index i = std::ssize(pivots); solve_.swaps_last && i-- > 0;) swap_rows(i);
        x_.store_columns(b.transposed());
    }

private:
    void divide_by(const TriangularFactor& factor, Block<const T> a, Index width) const {
        const Block<T> x{x_[0], a.rows, width, x_.pitch(), true};
        const auto conjugate_if_needed = [&] {
            if (!is_complex<T> || factor.conjugated == conjugated_) return;
            x.for_each([&](Index row, Index col) { x(row, col) = conjugate(x(row, col)); });
        };
        conjugate_if_needed();
        if (a.rows <= largest_order) {
            substitute(factor, a, width, x_);
        } else {
            Trsm<T>{factor.triangle, factor.diagonal}.cpu(a, x);
        }
        conjugate_if_needed();
    }

    const SolveItems<T>& solve_;
    bool conjugated_;
    Lines<T, Bytes> x_;
};

}  // namespace padded

template <class T>
void SolveItems<T>::cpu(BatchWorker on, Items<const T> a, Items<const Index> pivots,
                        Items<T> b) const {
    constexpr Index widest_strip = 128;
    const Index order = a.rows();
    const Index strip = inverts ? order : std::min(b.cols(), widest_strip);
    const auto solve_item = [&](Index item, const auto& solve_strip) {
        const Block<const T> factored = a[item];
        const std::span<const Index> rows(pivots[item].data, pivots.rows());
        if (std::ranges::any_of(rows, [&](Index row) { return row < 1 || row > order; }))
            return on.report.refuse(item);
        Index good = failing == Failing::none ? order : 0;
        for (; good < order; ++good) {
            const T entry = factored(good, good);
            if (fails_at(std::real(entry), padded::abs1(entry))) break;
        }
        if (reports) on.report(item, good < order ? good + 1 : 0);
        for (Index col = 0; good == order && order > 0 && col < b.cols(); col += strip)
            solve_strip(factored, rows,
                        b[item].sub(0, col, order, std::min(strip, b.cols() - col)));
    };
    const bool conjugates =
        is_complex<T> && (a.conjugated || factors[0].conjugated || factors[1].conjugated);
    if (b.cols() == 1 && b.like.row_stride() == 1 && order <= padded::largest_order && !inverts &&
        !swaps_last && !conjugates) {
        const auto solve_column = [&](Block<const T> t, std::span<const Index> rows, Block<T> x) {
            padded::solve_column(*this, t, rows, x.data);
        };
        return padded::for_each_item(a.count, [&](Index item) { solve_item(item, solve_column); });
    }
    with_widest_vectors([&]<int Bytes>() {
        const padded::StripSolver<T, Bytes> solve_strip(*this, a.conjugated, order, strip);
        for (Index item = 0; item < a.count; ++item) solve_item(item, solve_strip);
    });
}

INLAY_INSTANTIATE(SolveItems);

}  // namespace inlay::codelets
