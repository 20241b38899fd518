#include "algorithms/lu/lu_model.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/lu/lu_plan.hpp"
#include "codelets/blas/gemm.hpp"
#include "codelets/blas/trsm.hpp"
#include "codelets/entrywise/copy.hpp"
#include "codelets/lu/factor_panel.hpp"
#include "codelets/lu/solve_by_inverse.hpp"

namespace inlay {
namespace {

/// The seconds that something takes of each of the three things that can set the pace.
struct Load {
    double devices = 0;  ///< Of a rank's devices, if there were one.
    double link = 0;     ///< Of a rank's link, for what it receives. It sends as much.
    double chain = 0;    ///< Between one panel and the next.
};

/// One step of LU, as the rank with the most rows and columns sees it.
class StepModel {
public:
    StepModel(const ModelledSolve& solve, DeviceModel& model, Index rows)
        : solve_(solve), model_(model), rows_(rows) {
        network_.flops = solve.devices * model.rates().fp64;
    }

    /// Factoring the panel. The process columns take turns at it.
    [[nodiscard]] Load panel() const {
        const bool gathered = p_ == 1 || rows_ <= solve_.tallest_gathered;
        const Shape factored = gathered ? Shape{rows_, width_} : tall_;
        double alone = copy(factored) + task(codelets::FactorPanel<double>{}, factored, square_);
        if (p_ == 1) alone += task(codelets::InvertUnitLower<double>{}, square_, square_);
        // From traces on an H100: a panel holds this much of a busy GPU.
        const double held = solve_.gpus ? 0.4 : 1;
        if (gathered) {
            const double moved = 2 * (1 - 1 / p_) * factored.entries();
            return {held * alone / p_ / q_, on_link(moved) / p_ / q_,
                    slowed(alone) + (p_ > 1 ? to_one(moved) : 0)};
        }
        const double reductions = double(width_) * network_.reduction_seconds(solve_.grid.rows);
        return {held * (alone + reductions) / q_, on_link(square_.entries()) / q_,
                slowed(alone) + reductions + to_process_column(square_.entries()) +
                    2 * to_process_column(0)};
    }

    /// Sending L along the process rows. The next panel's ranks get it first. The last ranks may
    /// fall two steps behind them, for which the workspace has room.
    [[nodiscard]] Load broadcast() const {
        const double entries = tall_.entries();
        const auto [first, last] = sending(entries, q_);
        return {handling(entries * (1 - 1 / q_)), on_link(entries * (1 - 1 / q_)),
                std::max(first, last / 2)};
    }

    /// Swapping, solving and multiplying in the block columns to the right.
    [[nodiscard]] Load update() const {
        const Shape below{std::min(tall_.rows, rows_ - width_), width_};
        const double product = task(codelets::Gemm<double>{}, below, square_, below);
        const double columns = double(most_of(rows_ - width_, solve_.grid.cols)) / double(width_);
        const double hidden = solve_.gpus ? 2 * model_.rates().task_latency : 0;
        if (p_ == 1) {
            const double one =
                product + task(codelets::SwapAndSolve<double>{}, square_, square_, square_, tall_);
            return {columns * std::max(0.0, one - hidden), 0, slowed(one)};
        }
        const double solving = task(codelets::Trsm<double>{}, square_, square_) + 4 * copy(square_);
        const double crossing = square_.entries() * (1 - 1 / p_);
        const bool all_solve = all_rows_solve(network_, solve_.grid.rows, width_, false);
        const double received = crossing * (1 + (all_solve ? 1 : 2) / p_);
        // A link serves in order. Unless the exchanges give way, the next panel's messages queue
        // behind those of the busiest rank.
        const bool give_way = exchanges_crowd_the_link(network_, solve_.grid.rows, rows_);
        const double queued = give_way ? 0 : columns * on_link(crossing * (3 + 2 / p_));
        // For the next panel, the diagonal's rank sends its rows that rise, and those that sink.
        const double exchange =
            all_rows_solve(network_, solve_.grid.rows, width_, true)
                ? to_one(2 * crossing)
                : to_one(square_.entries()) + to_process_column(square_.entries());
        return {columns * (std::max(0.0, product + solving / (all_solve ? 1 : p_) - hidden) +
                           handling(received)),
                columns * on_link(received), slowed(product + solving) + queued + exchange};
    }

    [[nodiscard]] double back_substitution() const {
        const double hidden = solve_.gpus ? 2 * model_.rates().task_latency : 0;
        return task(codelets::Trsm<double>{}, square_, Shape{width_, 1}) + hidden +
               sizeof(double) * tall_.entries() / model_.rates().bandwidth / solve_.devices +
               to_process_column(double(width_)) + (q_ > 1 ? to_one(double(tall_.rows)) : 0);
    }

private:
    template <class Codelet>
    [[nodiscard]] double task(const Codelet& codelet, auto... shapes) const {
        return model_.seconds(Codelet::name, codelet.cost(shapes...));
    }
    [[nodiscard]] double copy(Shape shape) const {
        return task(codelets::Copy<double>::all_of(shape), shape, shape);
    }
    /// From traces on an H100: the updates beside it slow an urgent task by this much.
    [[nodiscard]] double slowed(double seconds) const { return seconds * (solve_.gpus ? 1.25 : 1); }

    /// The most of so many rows or columns that one process has.
    [[nodiscard]] Index most_of(Index extent, int processes) const {
        return std::min(extent, ceil_div(ceil_div(extent, solve_.width), processes) * solve_.width);
    }

    [[nodiscard]] double on_link(double entries) const {
        return entries * sizeof(double) / network_.bandwidth;
    }
    /// Without a GPU, the cores that compute also copy the messages.
    [[nodiscard]] double handling(double entries) const {
        return solve_.gpus ? 0 : 2 * entries * sizeof(double) / model_.rates().bandwidth;
    }
    /// From one rank to others, until the first and the last of them have it.
    struct Arrivals {
        double first = 0;
        double last = 0;
    };
    [[nodiscard]] Arrivals sending(double entries, double ranks) const {
        if (ranks == 1) return {};
        const double bytes = entries * sizeof(double);
        const Network::Broadcast plan = network_.plan_broadcast(bytes, Index(ranks));
        const double piece = plan.piece_bytes.value_or(bytes);
        // A rank's children share its link. A GPU's entries also cross its bus, and then another.
        const double link = std::min(double(plan.fan_out), ranks - 1) * piece / network_.bandwidth;
        const double bus = solve_.gpus ? piece / model_.rates().bus : 0;
        // A message is an envelope, an answer and the entries, and a thread has to notice each.
        constexpr double polling = 50e-6;
        const double hop = 3 * (network_.latency + polling) + link;
        const double hops = plan.fan_out == 1 ? ranks - 1 : std::floor(std::log2(ranks));
        const double later_pieces =
            plan.piece_bytes ? (bytes / piece - 1) * std::max(link, bus) : 0;
        const double first = bus + hop + bus + later_pieces;
        return {first, first + (hops - 1) * hop};
    }
    [[nodiscard]] double to_one(double entries) const { return sending(entries, 2).last; }
    [[nodiscard]] double to_process_column(double entries) const {
        return sending(entries, p_).last;
    }

    const ModelledSolve& solve_;
    DeviceModel& model_;
    Index rows_;
    Network network_ = solve_.network;
    double p_ = solve_.grid.rows;
    double q_ = solve_.grid.cols;
    Index width_ = std::min(solve_.width, rows_);
    Shape square_{width_, width_};
    Shape tall_{most_of(rows_, solve_.grid.rows), width_};
};

}  // namespace

// A step ends no sooner than the devices and the link have done all their work so far, and no
// sooner than a chain's length after the step before. A link's two directions take turns, because a
// message starts only once its receiver's answer has come, behind all that is queued the other way.
double predict_seconds(const ModelledSolve& solve, DeviceModel& model) {
    constexpr Index most_samples = 256;
    const Index stride = ceil_div(ceil_div(solve.order, solve.width), most_samples);
    Load done;
    double back_substitution = 0;
    for (Index rows = solve.order; rows > 0; rows -= stride * solve.width) {
        const StepModel step(solve, model, rows);
        for (const Load& load : {step.panel(), step.broadcast(), step.update()}) {
            done.devices += double(stride) * load.devices / solve.devices;
            done.link += double(stride) * 2 * load.link;
            done.chain += double(stride) * load.chain;
        }
        done.chain = std::max({done.chain, done.devices, done.link});
        back_substitution += double(stride) * step.back_substitution();
    }
    return done.chain + back_substitution;
}

}  // namespace inlay
