#include "algorithms/mixed/mixed_solve.hpp"

#include <list>

#include "algorithms/common/movement.hpp"
#include "algorithms/mixed/gmres.hpp"
#include "algorithms/mixed/scaled_system.hpp"

namespace inlay {
namespace {

/// Each column has its own GMRES. They go in step, so that one pass over a matrix serves all.
///
/// A row's residual is measured against the *size* of that row's terms, |A| |x| + |b|. The ratio is
/// Oettli and Prager's backward error, which no change of units alters.
template <class T>
class Refiner {
public:
    using Vector = ColumnOf<T>;
    using Columns = ColumnsOf<T>;

    Refiner(ScaledSystem<T>& system, Columns b)
        : system_(system), b_(std::move(b)), x_(system.precondition(b_)) {}

    Refinement run() {
        for (open_cycles(); !open_.empty(); open_cycles()) {
            while (!open_.empty()) {
                if (failed_ || iterations_ == Refinement::most_iterations)
                    return {iterations_, false};
                iterate();
            }
        }
        return {iterations_, !failed_};
    }

    [[nodiscard]] const Columns& solution() const { return x_; }

private:
    /// GMRES on the rows divided by their sizes.
    struct Cycle {
        std::size_t column;
        Gmres<T> gmres;
    };

    static Vector divided(Vector values, const Column& sizes) {
        for (std::size_t i = 0; i < values.size(); ++i) values[i] /= sizes[i];
        return values;
    }

    /// In units of the tolerance.
    double error_of(const Vector& relative_residual) {
        const double tolerance =
            std::max(8.0, std::sqrt(double(relative_residual.size()))) * 0x1p-54;
        const double error = largest_magnitude(relative_residual) / tolerance;
        failed_ = failed_ || !std::isfinite(error);
        return error;
    }

    /// For the columns whose true residuals are not yet small. One that a cycle did not halve will
    /// get no smaller, and is good only if it is no more than its own rounding error.
    void open_cycles() {
        constexpr double rounding_of_residual = 4;
        if (!sizes_still_hold()) measure_sizes();
        const Columns products = system_.times(x_);
        for (std::size_t j = 0; j < x_.size(); ++j) {
            Vector residual = b_[j];
            add_multiple(residual, -1, products[j]);
            residual = divided(std::move(residual), sizes_[j]);
            const double error = error_of(residual);
            if (error > std::exchange(errors_[j], error) / 2) {
                failed_ = failed_ || error > rounding_of_residual;
            } else if (error > 1) {
                open_.push_back({j, Gmres<T>(std::move(residual))});
            }
        }
    }

    void measure_sizes() {
        ColumnsOf<double> moduli(x_.size());
        for (std::size_t j = 0; j < x_.size(); ++j) {
            for (const T unknown : x_[j]) moduli[j].push_back(std::abs(unknown));
        }
        sizes_ = system_.moduli_times(moduli);
        for (std::size_t j = 0; j < x_.size(); ++j) {
            for (std::size_t i = 0; i < x_[j].size(); ++i) {
                double& size = sizes_[j][i];
                size =
                    std::max(size + std::abs(b_[j][i]), std::numeric_limits<double>::denorm_min());
                failed_ = failed_ || !std::isfinite(size);
            }
        }
        measured_ = x_;
    }

    /// A small change in X moves no size by much, which saves a pass over A.
    [[nodiscard]] bool sizes_still_hold() const {
        constexpr double slack = 0.125;
        for (std::size_t j = 0; j < measured_.size(); ++j) {
            Vector change = x_[j];
            add_multiple(change, -1, measured_[j]);
            const double largest = largest_magnitude(change);
            for (std::size_t i = 0; i < change.size(); ++i) {
                if (!(system_.row_norms()[i] * largest <= slack * sizes_[j][i])) return false;
            }
        }
        return !measured_.empty();
    }

    void iterate() {
        ++iterations_;
        Columns directions;
        for (const Cycle& cycle : open_)
            directions.push_back(
                with_rows_scaled<T>({cycle.gmres.direction()}, sizes_[cycle.column]).front());
        Columns steps = system_.precondition(std::move(directions));
        Columns products = system_.times(steps);
        std::size_t j = 0;
        for (auto cycle = open_.begin(); cycle != open_.end(); ++j) {
            cycle->gmres.extend(std::move(steps[j]),
                                divided(std::move(products[j]), sizes_[cycle->column]));
            constexpr double room_for_drift = 0.5;
            const bool done = error_of(cycle->gmres.residual()) <= room_for_drift;
            if (done) add_multiple(x_[cycle->column], 1, cycle->gmres.correction());
            cycle = done ? open_.erase(cycle) : std::next(cycle);
        }
    }

    ScaledSystem<T>& system_;
    Columns b_;
    Columns x_;
    Columns measured_;  // X, as it was when the sizes were found
    ColumnsOf<double> sizes_;
    Column errors_ = Column(b_.size(), HUGE_VAL);
    std::list<Cycle> open_;
    int iterations_ = 1;  // X starts as one solve with the factors
    bool failed_ = false;
};

}  // namespace

template <class T>
Refinement solve_mixed(Graph& graph, const Coefficients<T>& a, const TiledMatrix<T>& b,
                       const TiledMatrix<Single<T>>& factors, Updates updates, Pivoting pivoting) {
    if (b.empty()) return {};
    ScaledSystem<T> system(graph, a, factors, updates, pivoting);
    if (system.singular()) return {0, false};
    constexpr Index columns_at_once = 16;  // every rank holds their bases whole
    const TiledMatrix<T> x = graph.matrix_like<T>(b);
    Refinement all;
    for (Index first = 0; first < b.cols() && all.converged; first += columns_at_once) {
        const Range some{first, std::min(b.cols(), first + columns_at_once)};
        Refiner<T> refiner(system, read_columns(graph, b.col_range(some)));
        const Refinement outcome = refiner.run();
        all = {std::max(all.iterations, outcome.iterations), outcome.converged};
        write_columns(graph, refiner.solution(), x.col_range(some));
    }
    if (all.converged) copy(graph, x, b);
    return all;
}

#define INSTANTIATE(T) template decltype(solve_mixed<T>) solve_mixed<T>;
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)
#undef INSTANTIATE

}  // namespace inlay
