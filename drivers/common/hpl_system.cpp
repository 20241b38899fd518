#include "drivers/common/hpl_system.hpp"

#include <cmath>
#include <cstring>

#include "algorithms/gemm.hpp"
#include "algorithms/movement.hpp"
#include "algorithms/norm.hpp"
#include "algorithms/trsm.hpp"
#include "codelets/hpl_generator.hpp"
#include "runtime/clock.hpp"
#include "runtime/host_memory.hpp"
#include "runtime/workers.hpp"

namespace inlay::driver {
namespace {

RankWork work_between(const Activity& before, const Activity& after, const Engine& engine,
                      double seconds, double flops) {
    const double busy = engine.gpu_count() > 0
                            ? (after.gpu_seconds - before.gpu_seconds) / engine.gpu_count()
                            : (after.core_seconds - before.core_seconds) / engine.cpu_count();
    RankWork work{.gflops_while_busy = busy > 0 ? flops / busy / 1e9 : 0,
                  .waiting_seconds = std::max(0.0, seconds - busy),
                  .cpu_tasks = double(after.cpu_tasks - before.cpu_tasks),
                  .gpu_tasks = double(after.gpu_tasks - before.gpu_tasks),
                  .peak_host_bytes = double(peak_resident_memory())};
    for (int gpu = 0; gpu < engine.gpu_count(); ++gpu) {
        work.peak_gpu_bytes =
            std::max(work.peak_gpu_bytes, double(engine.pool(gpu).usage().peak_held));
    }
    return work;
}

}  // namespace

HplSystem::HplSystem(Engine& engine, const Problem& problem)
    : engine_(engine),
      order_(problem.order),
      a_(engine, problem.distribution(), Layout::row_major),
      x_(make_vector()) {
    const int rank = engine.ranks().rank();
    a_.for_each_tile_of(rank, [&](const Tile<double>& tile, const Strip&, const Strip&) {
        share_ += tile.shape().entries() / a_.shape().entries();
    });
    if (share_ == 0) return;
    // Asking for memory while the clock runs would stall a GPU.
    const auto [row, col] = a_.grid().place_of(rank);
    const auto workspace = std::size_t(problem.need(row, col).workspace);
    for (int gpu = 0; gpu < engine.gpu_count(); ++gpu) engine.pool(gpu).reserve(workspace);
    const bool uses_host = engine.gpu_count() == 0 || a_.grid().ranks().size() > 1;
    engine.pool(no_gpu).reserve(uses_host ? workspace : std::size_t(order_) * 8 * sizeof(double));
}

/// It lies with A's last columns, where back substitution starts.
TiledMatrix<double> HplSystem::make_vector() const {
    const Distribution& spread = a_.store()->distribution();
    const int owner = order_ == 0 ? 0 : spread.cols.strips().back().process;
    return {engine_, {spread.rows, Axis(1, 1, 1, {owner}), spread.grid}, Layout::column_major};
}

void HplSystem::generate(Graph& graph, const TiledMatrix<double>& part, Index first_col) const {
    part.for_each_tile_of(graph.rank(), [&](const auto& tile, const Strip& row, const Strip& col) {
        graph.submit(codelets::GenerateHpl<double>{row.indices,
                                                   first_col + col.indices.hull().begin, order_},
                     write(tile));
    });
}

/// One core cannot read U as fast as several, and each needs its own part of x to write.
void HplSystem::substitute_back(Graph& graph) const {
    if (graph.has_gpus() || graph.ranks().size() > 1) {
        return trsm(graph, Triangle::upper, Diagonal::non_unit, a_, x_);
    }
    const Index block = a_.store()->distribution().cols.block();
    const Index blocks = std::max<Index>(1, order_ / block / (2 * engine_.cpu_count()));
    const TiledMatrix<double> parts(
        engine_, {Axis(order_, block, blocks), Axis(1, 1, 1), a_.grid()}, Layout::column_major);
    copy(graph, x_, parts);
    trsm(graph, Triangle::upper, Diagonal::non_unit, a_, parts);
    copy(graph, parts, x_);
}

Solve HplSystem::solve(const Watch& watch) {
    Graph setup(engine_);
    generate(setup, a_, 0);
    generate(setup, x_, order_);
    setup.wait();

    Graph graph(engine_);
    if (watch) watch(graph.ledger(), share_ * hpl_flops(order_));
    const Activity before = engine_.workers().activity();
    graph.ranks().barrier();
    const auto traced = engine_.trace_this();
    const double start = now();
    Solve result;
    result.pivots = eliminate(graph, a_, x_);
    substitute_back(graph);
    graph.drain();
    result.seconds = graph.ranks().max(now() - start);
    graph.wait();

    RankWork mine = work_between(before, engine_.workers().activity(), engine_, result.seconds,
                                 graph.ledger()->flops_done());
    mine.share = share_;
    result.ranks = graph.ranks().all_gather_values(mine);
    return result;
}

Check HplSystem::check() {
    const TiledMatrix<double> residual = make_vector();
    Graph graph(engine_);
    graph.set_window(std::size_t(order_) * 4 * sizeof(double));
    generate(graph, a_, 0);
    generate(graph, residual, order_);
    const auto b_max = norm(graph, Norm::max, residual);
    const auto a_infinity = norm(graph, Norm::infinity, a_);
    const auto a_one = norm(graph, Norm::one, a_);
    const auto x_max = norm(graph, Norm::max, x_);
    const auto x_one = norm(graph, Norm::one, x_);
    gemm(graph, -1.0, a_, x_, 1.0, residual);
    const auto residual_max = norm(graph, Norm::max, residual);
    graph.wait();

    const Communicator& ranks = graph.ranks();
    Check check{residual_max->value(ranks), a_infinity->value(ranks), a_one->value(ranks),
                x_max->value(ranks),        x_one->value(ranks),      b_max->value(ranks)};
    constexpr double epsilon = 0x1p-53;
    if (order_ > 0) {
        check.scaled_residual =
            check.residual_max /
            (epsilon * double(order_) * (check.a_infinity * check.x_max + check.b_max));
    }
    return check;
}

void warm_up(Engine& engine, const Problem& problem, const Machine& machine) {
    // cuBLAS loads a kernel when a shape first needs it, so a GPU's trial comes nearer the real
    // size.
    const double seconds = problem.arrangement.workers(machine).gpus > 0 ? 0.4 : 0.02;
    const double flops = seconds * 1e9 * problem.arrangement.gflops(machine);
    Problem trial = problem;
    trial.order = std::min(problem.order, round_up(Index(std::cbrt(1.5 * flops)), 256));
    HplSystem(engine, trial).solve();
}

}  // namespace inlay::driver
