#include "algorithms/mixed/mixed_solve.hpp"

#include <list>

#include "algorithms/common/movement.hpp"
#include "algorithms/mixed/gmres.hpp"
#include "algorithms/mixed/scaled_system.hpp"

namespace inlay {
namespace {

/// Each column has its own GMRES. They go in step, so that one pass over a matrix serves all.
template <class T>
class Refiner {
public:
    using Vector = ColumnOf<T>;
    using Columns = ColumnsOf<T>;

    Refiner(ScaledSystem<T>& system, const Columns& b)
        : system_(system),
          b_(with_rows_scaled(b, system.row_scales())),
          x_(b.size(), Vector(b.front().size())) {}

    Refinement run() {
        for (Columns residuals = b_;; residuals = true_residuals()) {
            for (std::size_t j = 0; j < x_.size(); ++j) {
                if (!small(residuals[j], x_[j], 1)) open_.push_back({j, Gmres<T>(residuals[j])});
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
        Gmres<T> gmres;
    };

    bool small(const Vector& residual, const Vector& x, double margin) {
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
            Vector x = cycle->gmres.correction();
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

    ScaledSystem<T>& system_;
    Columns b_;
    Columns x_;
    std::list<Cycle> open_;
    int iterations_ = 0;
    bool broke_down_ = false;
};

}  // namespace

template <class T>
Refinement solve_mixed(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                       const Distribution& panels, Precision updates,
                       std::optional<Triangle> hermitian, Pivoting pivoting) {
    if (b.empty()) return {};
    ScaledSystem<T> system(graph, a, panels, updates, hermitian, pivoting);
    if (system.singular()) return {0, false};
    constexpr Index columns_at_once = 16;  // every rank holds their bases whole
    const TiledMatrix<T> x = b.template blank<T>(graph.engine());
    Refinement all;
    for (Index first = 0; first < b.cols() && all.converged; first += columns_at_once) {
        const Range some{first, std::min(b.cols(), first + columns_at_once)};
        Refiner<T> refiner(system, read_columns(graph, b.col_range(some)));
        const Refinement outcome = refiner.run();
        all = {std::max(all.iterations, outcome.iterations), outcome.converged};
        write_columns(graph, refiner.solution(), x.col_range(some));
    }
    if (all.converged) copy(graph, x, b);
    graph.wait();
    return all;
}

#define INSTANTIATE(T)                                                                       \
    template Refinement solve_mixed(Graph&, const TiledMatrix<T>&, const TiledMatrix<T>&,    \
                                    const Distribution&, Precision, std::optional<Triangle>, \
                                    Pivoting);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)
#undef INSTANTIATE

}  // namespace inlay
