#include "algorithms/lu/mixed_solve.hpp"

#include <cmath>
#include <list>

#include "algorithms/blas/gemm.hpp"
#include "algorithms/blas/trsm.hpp"
#include "algorithms/common/host_columns.hpp"
#include "algorithms/common/movement.hpp"
#include "algorithms/common/norm.hpp"
#include "algorithms/lu/gmres.hpp"
#include "algorithms/lu/lu.hpp"
#include "codelets/entrywise/scale_rows.hpp"

namespace inlay {
namespace {

/// The powers of two that bring each row's 1-norm just below 1.
template <class T>
Column scales_for_rows(Graph& graph, const TiledMatrix<T>& a) {
    Column scales = row_sums(graph, a);
    for (double& scale : scales) {
        constexpr int widest_exponent = 1000;
        int exponent = 0;
        if (std::isfinite(scale)) std::frexp(scale, &exponent);
        scale = std::ldexp(1.0, -std::clamp(exponent, -widest_exponent, widest_exponent));
    }
    return scales;
}

template <class From>
void scale_rows(Graph& graph, const Column& scales, const TiledMatrix<From>& a,
                const TiledMatrix<float>& b) {
    const std::vector<Strip> cols = b.col_strips();
    for (const Strip& row : b.row_strips()) {
        Tile<double> own_scales;
        for (const Strip& col : cols) {
            const Tile<float> tile = b.tile(row, col);
            const Tile<From> part = fetch(graph, a, row.indices, col.indices, {tile.rank});
            if (!tile.is_local()) continue;
            if (own_scales.empty()) own_scales = column_tile(graph, scales, row.indices);
            graph.submit(codelets::ScaleRows<From>{}, read(own_scales), read(part), write(tile));
        }
    }
}

Columns scaled(Columns columns, const Column& scales) {
    for (Column& column : columns) {
        for (std::size_t i = 0; i < column.size(); ++i) column[i] *= scales[i];
    }
    return columns;
}

/// R A, where R scales the rows, with the FP32 factors of R A C to approximate its inverse.
class ScaledSystem {
public:
    ScaledSystem(Graph& graph, const TiledMatrix<double>& a, const Distribution& panels,
                 Precision updates)
        : graph_(graph),
          a_(a),
          factors_(graph.engine(), panels, Layout::row_major),
          row_scales_(scales_for_rows(graph, a)) {
        scale_rows(graph, row_scales_, a, factors_);
        col_scales_ = scales_for_rows(graph, factors_.transposed());
        const auto [least, most] = std::minmax_element(col_scales_.begin(), col_scales_.end());
        if (*least >= 0.5 && *most <= 16) {  // near enough to save a pass
            col_scales_.assign(col_scales_.size(), 1);
        } else {
            scale_rows(graph, col_scales_, factors_.transposed(), factors_.transposed());
        }
        record_ = factor_lu(graph, factors_, updates);
        graph.wait();
    }

    /// Ranks outside the grid have no pivots, so they must be told.
    [[nodiscard]] bool singular() const {
        return graph_.ranks().max(double(record_->first_zero())) > 0;
    }
    [[nodiscard]] const Column& row_scales() const { return row_scales_; }

    Columns times(Columns x) {
        const auto input = columns_of<double>(x);
        const auto output = columns_of<double>(x);
        write_columns(graph_, std::move(x), input);
        gemm(graph_, 1.0, a_, input, 0.0, output);
        return scaled(read_columns(graph_, output), row_scales_);
    }

    /// The columns have length 1, so FP32 holds them.
    Columns precondition(Columns b) {
        for (Column& column : b) {
            for (std::size_t i = 0; i < column.size(); ++i)
                std::swap(column[i], column[record_->rows()[i]]);
        }
        const auto x = columns_of<float>(b);
        write_columns(graph_, std::move(b), x);
        trsm(graph_, Triangle::lower, Diagonal::unit, factors_, x);
        trsm(graph_, Triangle::upper, Diagonal::non_unit, factors_, x);
        return scaled(read_columns(graph_, x), col_scales_);
    }

private:
    template <class T>
    [[nodiscard]] TiledMatrix<T> columns_of(const Columns& like) const {
        const Distribution& spread = factors_.store()->distribution();
        const Index count = std::ssize(like);
        const Axis cols(count, count, 1, {spread.cols.strips().front().process});
        return {graph_.engine(), {spread.rows, cols, spread.grid}, Layout::column_major};
    }

    Graph& graph_;
    const TiledMatrix<double>& a_;
    TiledMatrix<float> factors_;
    Column row_scales_;
    Column col_scales_;
    std::shared_ptr<const PivotRecord> record_;
};

/// Each column has its own GMRES. They go in step, so that one pass over a matrix serves all.
class Refiner {
public:
    Refiner(ScaledSystem& system, const Columns& b)
        : system_(system),
          b_(scaled(b, system.row_scales())),
          x_(b.size(), Column(b.front().size())) {}

    Refinement run() {
        for (Columns residuals = b_;; residuals = true_residuals()) {
            for (std::size_t j = 0; j < x_.size(); ++j) {
                if (!small(residuals[j], x_[j], 1)) open_.push_back({j, Gmres(residuals[j])});
            }
            if (open_.empty()) return {iterations_, true};
            while (!open_.empty()) {
                if (broke_down_ || iterations_ == Refinement::most_iterations)
                    return {iterations_, false};
                iterate();
            }
        }
    }

    [[nodiscard]] const Columns& solution() const { return x_; }

private:
    struct Cycle {
        std::size_t column;
        Gmres gmres;
    };

    bool small(const Column& residual, const Column& x, double margin) {
        const double tolerance = std::max(8.0, std::sqrt(double(x.size()))) * 0x1p-54;
        const double found = largest_magnitude(residual);
        const double allowed = margin * tolerance * largest_magnitude(x);
        broke_down_ = broke_down_ || !std::isfinite(found + allowed);
        return !broke_down_ && found <= allowed;
    }

    void iterate() {
        ++iterations_;
        Columns directions;
        for (const Cycle& cycle : open_) directions.push_back(cycle.gmres.direction());
        Columns steps = system_.precondition(std::move(directions));
        Columns products = system_.times(steps);
        std::size_t j = 0;
        for (auto cycle = open_.begin(); cycle != open_.end(); ++j) {
            cycle->gmres.extend(std::move(steps[j]), std::move(products[j]));
            Column x = cycle->gmres.correction();
            add_multiple(x, 1, x_[cycle->column]);
            constexpr double room_for_drift = 0.5;
            const bool done = small(cycle->gmres.residual(), x, room_for_drift);
            if (done) x_[cycle->column] = std::move(x);
            cycle = done ? open_.erase(cycle) : std::next(cycle);
        }
    }

    Columns true_residuals() {
        Columns residuals = b_;
        const Columns products = system_.times(x_);
        for (std::size_t j = 0; j < x_.size(); ++j) add_multiple(residuals[j], -1, products[j]);
        return residuals;
    }

    ScaledSystem& system_;
    Columns b_;
    Columns x_;
    std::list<Cycle> open_;
    int iterations_ = 0;
    bool broke_down_ = false;
};

}  // namespace

Refinement solve_mixed(Graph& graph, const TiledMatrix<double>& a, const TiledMatrix<double>& b,
                       const Distribution& panels, Precision updates) {
    if (b.empty()) return {};
    ScaledSystem system(graph, a, panels, updates);
    if (system.singular()) return {0, false};
    constexpr Index columns_at_once = 16;  // every rank holds their bases whole
    const TiledMatrix<double> x = b.blank<double>(graph.engine());
    Refinement all;
    for (Index first = 0; first < b.cols() && all.converged; first += columns_at_once) {
        const Range some{first, std::min(b.cols(), first + columns_at_once)};
        Refiner refiner(system, read_columns(graph, b.col_range(some)));
        const Refinement outcome = refiner.run();
        all = {std::max(all.iterations, outcome.iterations), outcome.converged};
        write_columns(graph, refiner.solution(), x.col_range(some));
    }
    if (all.converged) copy(graph, x, b);
    graph.wait();
    return all;
}

}  // namespace inlay
