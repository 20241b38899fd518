#pragma once

#include <functional>
#include <memory>

#include "algorithms/lu/lu.hpp"
#include "algorithms/mixed/mixed_solve.hpp"
#include "drivers/common/array.hpp"
#include "drivers/common/mxp_matrix.hpp"

namespace inlay::driver {

/// The operations that HPL credits a solve with.
inline double hpl_flops(Index order) {
    const auto n = double(order);
    return (2.0 / 3 * n + 1.5) * n * n;
}

/// The norms of HPL's check.
struct Check {
    double residual_max = 0;
    double a_infinity = 0;
    double a_one = 0;
    double x_max = 0;
    double x_one = 0;
    double b_max = 0;
    double scaled_residual = 0;

    [[nodiscard]] bool passes(double threshold) const { return scaled_residual < threshold; }
};

/// What one rank did during a solve.
struct RankWork {
    double share = 0;  ///< Of the matrix.
    double gflops_while_busy = 0;
    double waiting_seconds = 0;  ///< For one of its GPUs, or cores, on average.
    Index cpu_tasks = 0;
    Index gpu_tasks = 0;
    Index peak_host_bytes = 0;  ///< Since the process began, as is the next.
    Index peak_gpu_bytes = 0;   ///< Matrix and workspace, on its fullest GPU.
};

struct Solve {
    double seconds = 0;
    HostValue<RowPivots> pivots;           ///< HPL's.
    std::optional<Refinement> refinement;  ///< HPL-MxP's.
    std::optional<double> emulated_share;  ///< Of the flops, in an emulated run.
    std::vector<RankWork> ranks;
};

/// HPL's or HPL-MxP's A x = b, generated where it is used. All calls are collective over all ranks.
class HplSystem {
public:
    /// Given the sequence of the timed graph, and the flops that this rank expects to do in it.
    using Watch = std::function<void(std::shared_ptr<const Sequence>, double)>;

    HplSystem(Engine& engine, const Problem& problem);

    /// Generates the system, then times its solution.
    Solve solve(const Watch& watch = {});
    /// Has every solve leave the same bits, and says whether it can. Cores and GPUs round
    /// differently, so a rank with GPUs must do without its cores, unless they add much.
    bool make_reproducible();
    /// Of each rank's share of the factors and the solution.
    [[nodiscard]] std::vector<std::uint64_t> checksums() const;
    /// Against a regenerated system, which takes the factors' place.
    Check check();

    [[nodiscard]] const TiledMatrix<double>& solution() const { return x_; }

private:
    [[nodiscard]] TiledMatrix<double> make_matrix(const Problem& problem);
    /// Room for these columns of A, in its tiles.
    [[nodiscard]] TiledMatrix<double> make_columns(Range cols) const;
    [[nodiscard]] TiledMatrix<double> make_vector() const;
    void pin_matrix();
    void generate(Graph& graph, const TiledMatrix<double>& part, Index first_col) const;
    void generate_matrix(Graph& graph, const TiledMatrix<double>& part, Index first_col) const;
    [[nodiscard]] std::shared_ptr<Emulation> prepare_to_emulate() const;
    void substitute_back(Graph& graph) const;
    void substitute_on_cores(Graph& graph, Range unknowns) const;

    Engine& engine_;
    Index order_;
    Method method_;
    Distribution distribution_;
    bool reproducible_ = false;
    // These three are for a matrix that does not fit the GPUs.
    std::optional<Array<double>> on_host_;
    std::shared_ptr<void> pinned_;
    std::shared_ptr<DeviceCache> cache_;
    TiledMatrix<double> a_;  // with no columns in HPL-MxP
    std::optional<MxpMatrix> mxp_;
    TiledMatrix<double> x_;
    double share_ = 0;
    double workspace_ = 0;
};

/// Solves a smaller system untimed, so that kernels are loaded and clocks are up.
void warm_up(Engine& engine, const Problem& problem, const Machine& machine);

}  // namespace inlay::driver
