#include "drivers/common/hpl_system.hpp"

#include <cmath>
#include <numeric>

#include "algorithms/blas/gemm.hpp"
#include "algorithms/blas/trsm.hpp"
#include "algorithms/common/entrywise.hpp"
#include "algorithms/common/host_columns.hpp"
#include "algorithms/common/movement.hpp"
#include "algorithms/common/norm.hpp"
#include "algorithms/common/out_of_core.hpp"
#include "codelets/entrywise/checksum.hpp"
#include "codelets/entrywise/hpl_generator.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/machine/host_memory.hpp"
#include "runtime/policies/relays.hpp"
#include "runtime/starpu/scheduler.hpp"
#include "runtime/starpu/workers.hpp"

namespace inlay::driver {
namespace {

RankWork work_between(const Activity& before, const Activity& after, const Engine& engine,
                      double seconds, double flops) {
    const double busy = engine.gpu_count() > 0
                            ? (after.gpu_seconds - before.gpu_seconds) / engine.gpu_count()
                            : (after.core_seconds - before.core_seconds) / engine.cpu_count();
    RankWork work{.gflops_while_busy = busy > 0 ? flops / busy / 1e9 : 0,
                  .waiting_seconds = std::max(0.0, seconds - busy),
                  .cpu_tasks = Index(after.cpu_tasks - before.cpu_tasks),
                  .gpu_tasks = Index(after.gpu_tasks - before.gpu_tasks),
                  .peak_host_bytes = Index(peak_resident_memory())};
    for (int gpu = 0; gpu < engine.gpu_count(); ++gpu) {
        work.peak_gpu_bytes =
            std::max(work.peak_gpu_bytes, Index(engine.pool(gpu).usage().peak_held));
    }
    return work;
}

}  // namespace

HplSystem::HplSystem(Engine& engine, const Problem& problem)
    : engine_(engine),
      order_(problem.order),
      method_(problem.method),
      a_(make_matrix(problem)),
      x_(make_vector()) {
    a_.for_each_local_tile([&](const Tile<double>& tile, const Strip&, const Strip&) {
        share_ += tile.shape().entries() / a_.shape().entries();
    });
    if (share_ == 0) return;
    // Asking for memory while the clock runs would stall a GPU.
    const auto [row, col] = a_.store()->place().value();
    auto workspace = std::size_t(problem.need(row, col).workspace);
    if (problem.beyond_gpu && engine.gpu_count() > 0) {
        pin_matrix();
        cache_ = std::make_shared<DeviceCache>(engine.least_gpu_memory());
        workspace = std::min(workspace, engine.least_gpu_memory() / 5);
    }
    workspace_ = double(workspace);
    for (int gpu = 0; gpu < engine.gpu_count(); ++gpu) engine.pool(gpu).reserve(workspace);
    const bool uses_host = engine.gpu_count() == 0 || a_.grid().ranks().size() > 1 ||
                           Relays::help_on(engine.scheduler());
    engine.pool(no_gpu).reserve(uses_host ? workspace : std::size_t(order_) * 8 * sizeof(double),
                                true);
}

TiledMatrix<double> HplSystem::make_matrix(const Problem& problem) {
    const Distribution distribution = problem.distribution();
    const auto blank = [&] {
        return TiledMatrix<double>(engine_, distribution, Layout::row_major);
    };
    if (!problem.beyond_gpu || engine_.gpu_count() == 0) return blank();
    const Home home{.data = on_host_.emplace(blank().local_shape()).data(), .packed = true};
    return {engine_, distribution, Layout::row_major, &home};
}

/// Pinning would fault the pages in one by one, so the cores touch them first, in bands.
void HplSystem::pin_matrix() {
    const Block<double> all = on_host_.value().block();
    Graph graph(engine_, {.this_rank_alone = true, .placement = Placement::on_cores()});
    if (graph.has_cores()) {
        const Home home{all.data, all.ld};
        const Axis bands(all.cols, ceil_div(all.cols, engine_.cpu_count()), 1);
        scale(graph, 0,
              TiledMatrix<double>(engine_,
                                  {Axis(all.rows, all.rows, 1), bands, ProcessGrid(graph.rank())},
                                  Layout::column_major, &home));
    }
    graph.wait();
    if (gpu::pin(all.data, all.ld * all.cols * sizeof(double))) pinned_.reset(all.data, gpu::unpin);
}

/// It lies with A's last columns, where back substitution starts.
TiledMatrix<double> HplSystem::make_vector() const {
    const Distribution& distribution = a_.store()->distribution();
    const int owner = order_ == 0 ? 0 : distribution.cols.strips().back().process;
    return {engine_,
            {distribution.rows, Axis(1, 1, 1, {owner}), distribution.grid},
            Layout::column_major};
}

void HplSystem::generate(Graph& graph, const TiledMatrix<double>& part, Index first_col) const {
    part.for_each_local_tile([&](const auto& tile, const Strip& row, const Strip& col) {
        graph.submit(codelets::GenerateHpl<double>{row.indices,
                                                   first_col + col.indices.hull().begin, order_},
                     write(tile));
    });
}

/// The last columns come first, so that those LU starts with are the ones left on the GPUs.
void HplSystem::generate_system(Graph& graph, const TiledMatrix<double>& b) const {
    const std::vector<Range> parts = cache_ ? a_.col_blocks() : std::vector{a_.all_cols()};
    for (auto part = parts.rbegin(); part != parts.rend(); ++part)
        generate(graph, a_.col_range(*part), part->begin);
    generate(graph, b, order_);
    if (is_mxp(method_)) raise_diagonal(graph);
}

void HplSystem::raise_diagonal(Graph& graph) const {
    const bool adds = method_ == Method::mxp_scaled;
    const Column amounts = adds ? Column(order_, std::sqrt(order_)) : row_sums(graph, a_);
    for (const Range& block : a_.col_blocks()) {
        const Tile<double> square = window_on(a_, block, block);
        if (square.rank != graph.rank()) continue;
        graph.submit(codelets::RaiseDiagonal{adds},
                     read(columns_tile<double>(graph, square.rank, {&amounts, 1}, block)),
                     readwrite(square));
    }
}

void HplSystem::substitute_back(Graph& graph) const {
    // Columns that have left the GPUs are quicker to read where they are.
    const bool alone = graph.ranks().size() == 1;
    const Index on_host = alone && !graph.has_cores()  ? 0
                          : alone && !graph.has_gpus() ? order_
                                                       : OutOfCore(graph, a_).groups().back().begin;
    const Range first{0, on_host};
    const Range rest{on_host, order_};
    trsm(graph, Triangle::upper, Diagonal::non_unit, a_.sub(rest, rest), x_.row_range(rest));
    gemm(graph, -1.0, a_.sub(first, rest), x_.row_range(rest), 1.0, x_.row_range(first));
    if (on_host == 0) return;
    const auto placed =
        graph.with_placement(graph.has_cores() ? Placement::on_cores() : Placement{});
    if (alone) return substitute_on_cores(graph, first);
    const auto shared = graph.with_priority(Priority{.cores = std::max(1, graph.core_count())});
    trsm(graph, Triangle::upper, Diagonal::non_unit, a_.sub(first, first), x_.row_range(first));
}

/// One core cannot read U as fast as several, and each needs its own part of x to write.
void HplSystem::substitute_on_cores(Graph& graph, Range unknowns) const {
    const Index block = a_.store()->distribution().cols.block();
    // Within a part, a block's update waits for all who read the block below, so parts are short.
    constexpr Index part_rows = 768;
    const Index blocks = std::max<Index>(1, part_rows / block);
    const TiledMatrix<double> parts(
        engine_, {Axis(unknowns.size(), block, blocks), Axis(1, 1, 1), a_.grid()},
        Layout::column_major);
    copy(graph, x_.row_range(unknowns), parts);
    trsm(graph, Triangle::upper, Diagonal::non_unit, a_.sub(unknowns, unknowns), parts);
    copy(graph, parts, x_.row_range(unknowns));
}

std::shared_ptr<Emulation> HplSystem::prepare_to_emulate() const {
    auto emulation = Emulation::on(engine_, cache_ ? HUGE_VAL : workspace_);
    if (!emulation) return nullptr;
    // Two panels' residues, and the products of several tasks, in units of the native workspace.
    constexpr double typical_use = 3;
    const double wanted = workspace_ + std::min(emulation->room(), typical_use * workspace_);
    for (int gpu = 0; gpu < engine_.gpu_count(); ++gpu)
        engine_.pool(gpu).reserve(std::size_t(wanted));
    return emulation;
}

Solve HplSystem::solve(const Watch& watch) {
    Graph setup(engine_, {.cache = cache_});
    generate_system(setup, x_);
    setup.wait();

    const bool without_cores = reproducible_ && engine_.gpu_count() > 0;
    Graph graph(engine_, {.cache = cache_,
                          .ranks_compare_caches = true,
                          .emulation = method_ == Method::emulated ? prepare_to_emulate() : nullptr,
                          .placement = without_cores ? Placement::on_gpus() : Placement{}});
    if (watch) watch(graph.sequence(), share_ * hpl_flops(order_));
    const Activity before = engine_.workers().activity();
    graph.ranks().barrier();
    const auto traced = engine_.trace_this();
    const double start = now();
    Solve result;
    if (is_mxp(method_)) {
        result.refinement =
            solve_mixed(graph, a_, x_, a_.store()->distribution(),
                        graph.has_gpus() ? Updates::fp16 : Updates::exact, {}, Pivoting::none);
    } else {
        result.pivots = eliminate(graph, a_, x_);
        if (order_ > 0) substitute_back(graph);
    }
    graph.drain();
    result.seconds = graph.ranks().max(now() - start);
    graph.wait();
    if (method_ == Method::emulated) {
        const std::vector<double> flops =
            graph.ranks().all_gather_values(graph.emulation() ? graph.emulation()->flops() : 0);
        result.emulated_share =
            std::reduce(flops.begin(), flops.end()) / std::max(1.0, hpl_flops(order_));
    }

    RankWork mine = work_between(before, engine_.workers().activity(), engine_, result.seconds,
                                 graph.sequence()->flops_done());
    mine.share = share_;
    result.ranks = graph.ranks().all_gather_values(mine);
    return result;
}

bool HplSystem::make_reproducible() {
    constexpr double negligible = 0.05;
    const double cores = engine_.cpu_count() * engine_.core_model().rates().fp64;
    const bool needs_both = engine_.gpu_count() > 0 && cores > negligible * engine_.gpu_count() *
                                                                   engine_.gpu_model().rates().fp64;
    reproducible_ = method_ == Method::hpl && engine_.ranks().max(needs_both ? 1 : 0) == 0;
    return reproducible_;
}

std::vector<std::uint64_t> HplSystem::checksums() const {
    const HostValue<std::uint64_t> sum(0);
    Index tiles = 0;
    Graph graph(engine_, {.cache = cache_});
    for (const TiledMatrix<double>* matrix : {&a_, &x_}) {
        matrix->for_each_local_tile([&](const Tile<double>& tile, const Strip&, const Strip&) {
            const auto own =
                graph.temporary<std::uint64_t>(tile.rank, {1, 1}, Layout::column_major);
            graph.submit(codelets::Checksum{}, read(tile), write(own));
            sum.take_in(graph, own, [place = tiles++](std::uint64_t& all, auto bits) {
                all += codelets::checksum_part(*bits.data, place);
            });
        });
    }
    graph.wait();
    return graph.ranks().all_gather_values(sum.get());
}

Check HplSystem::check() {
    const TiledMatrix<double> residual = make_vector();
    Graph graph(engine_,
                {.cache = cache_, .workspace_limit = std::size_t(order_) * 4 * sizeof(double)});
    generate_system(graph, residual);
    Check check;
    check.b_max = norm(graph, Norm::max, residual);
    check.a_infinity = norm(graph, Norm::infinity, a_);
    check.a_one = norm(graph, Norm::one, a_);
    check.x_max = norm(graph, Norm::max, x_);
    check.x_one = norm(graph, Norm::one, x_);
    gemm(graph, -1.0, a_, x_, 1.0, residual);
    check.residual_max = norm(graph, Norm::max, residual);
    graph.wait();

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
    if (trial.beyond_gpu) {
        const double entries = least_gpu_memory(machine) / 2 / sizeof(double);
        trial.order = std::min(trial.order, Index(std::sqrt(entries)));
        trial.beyond_gpu = false;
    }
    // With the same ragged edge, its last steps have the shapes of the real run's.
    const Index left_out = round_up(problem.order - trial.order, problem.width);
    if (trial.order > 2 * problem.width) trial.order = problem.order - left_out;
    HplSystem(engine, trial).solve();
}

}  // namespace inlay::driver
