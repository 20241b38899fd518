#pragma once

#include <cmath>

#include "algorithms/blas/gemm.hpp"
#include "algorithms/blas/symm.hpp"
#include "algorithms/common/entrywise.hpp"
#include "algorithms/common/host_columns.hpp"
#include "algorithms/common/norm.hpp"

namespace inlay {

/// All that a mixed solve asks of its matrix A, which therefore need not be stored. Each call is
/// collective.
template <class T>
class Coefficients {
public:
    virtual ~Coefficients() = default;

    virtual ColumnsOf<T> times(Graph& graph, const ColumnsOf<T>& x) const = 0;
    /// |A| W, where |A| has the moduli of A's entries.
    virtual ColumnsOf<double> moduli_times(Graph& graph,
                                           const ColumnsOf<double>& weights) const = 0;
    /// B = diag(scales) A. For a Hermitian A, only B's lower triangle counts.
    virtual void round_into(Graph& graph, const Column& scales,
                            const TiledMatrix<Single<T>>& b) const = 0;
    /// Of an A that is to be taken as Hermitian and definite.
    virtual std::optional<ColumnOf<T>> definite_diagonal(Graph& /*graph*/) const { return {}; }
};

/// Room for a few columns that go with the rows of `panels`, on the ranks of its first panel.
template <class T>
TiledMatrix<T> columns_beside(Graph& graph, const Distribution& panels, Index count) {
    const Axis cols(count, count, 1, {panels.cols.strips().front().process});
    return graph.matrix<T>({panels.rows, cols, panels.grid}, Layout::column_major);
}

/// With a triangle, A is Hermitian, and only that is read.
template <class T>
class StoredCoefficients final : public Coefficients<T> {
public:
    StoredCoefficients(const TiledMatrix<T>& a, std::optional<Triangle> hermitian,
                       const Distribution& panels)
        : a_(a), hermitian_(hermitian), panels_(panels) {}

    ColumnsOf<T> times(Graph& graph, const ColumnsOf<T>& x) const override {
        const auto input = columns_beside<T>(graph, panels_, std::ssize(x));
        const auto output = columns_beside<T>(graph, panels_, std::ssize(x));
        write_columns(graph, x, input);
        if (hermitian_) {
            symm(graph, *hermitian_, true, T(1), a_, input, T(0), output);
        } else {
            gemm(graph, T(1), a_, input, T(0), output);
        }
        return read_columns(graph, output);
    }

    ColumnsOf<double> moduli_times(Graph& graph, const ColumnsOf<double>& weights) const override {
        return weighted_row_sums(graph, a_, hermitian_, weights);
    }

    void round_into(Graph& graph, const Column& scales,
                    const TiledMatrix<Single<T>>& b) const override {
        if (!hermitian_) return scale_rows(graph, scales, a_, b);
        const auto take_part = [&](const TiledMatrix<T>& part, Range rows, Range cols) {
            if (rows.begin < cols.begin) return;
            scale_rows(graph, {scales.begin() + rows.begin, scales.begin() + rows.end}, part,
                       b.sub(rows, cols));
        };
        scale(graph, 0, b);
        Triangles<T>::for_each_mirrored_part(graph, *hermitian_, true, a_, take_part);
    }

    std::optional<ColumnOf<T>> definite_diagonal(Graph& graph) const override {
        if (!hermitian_) return {};
        return diagonal_of(graph, a_.stored());
    }

private:
    const TiledMatrix<T>& a_;
    std::optional<Triangle> hermitian_;
    const Distribution& panels_;
};

}  // namespace inlay
