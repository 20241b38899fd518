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
#include "algorithms/mixed/gmres.hpp"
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

double share_of(const Axis& axis, int process) {
    double own = 0;
    for (const Strip& strip : axis.strips())
        own += strip.process == process ? double(strip.indices.size()) : 0;
    return own / double(std::max<Index>(1, axis.extent()));
}

}  // namespace

HplSystem::HplSystem(Engine& engine, const Problem& problem)
    : engine_(engine),
      order_(problem.order),
      method_(problem.method),
      distribution_(problem.distribution()),
      a_(make_matrix(problem)),
      x_(make_vector()) {
    if (is_mxp(method_)) {
        Graph graph(engine_);
        mxp_.emplace(graph, order_, method_);
        graph.wait();
    }
    if (!x_.takes_part()) return;
    const auto [row, col] = x_.store()->place().value();
    share_ = share_of(distribution_.rows, row) * share_of(distribution_.cols, col);
    if (share_ == 0) return;
    // Asking for memory while the clock runs would stall a GPU.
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
    TiledMatrix<double> blank = make_columns({0, is_mxp(method_) ? 0 : order_});
    if (!problem.beyond_gpu || engine_.gpu_count() == 0) return blank;
    const Home home{.data = on_host_.emplace(blank.local_shape()).data(), .packed = true};
    return {engine_, distribution_, Layout::row_major, &home};
}

TiledMatrix<double> HplSystem::make_columns(Range cols) const {
    std::vector<int> owners;
    for (const Strip& strip : distribution_.cols.strips_in(cols)) owners.push_back(strip.process);
    const Axis axis(cols.size(), distribution_.cols.block(), 1, owners);
    return {engine_, {distribution_.rows, axis, distribution_.grid}, Layout::row_major};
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
    const int owner = order_ == 0 ? 0 : distribution_.cols.strips().back().process;
    return {engine_,
            {distribution_.rows, Axis(1, 1, 1, {owner}), distribution_.grid},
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
void HplSystem::generate_matrix(Graph& graph, const TiledMatrix<double>& part,
                                Index first_col) const {
    const std::vector<Range> turns = cache_ ? part.col_blocks() : std::vector{part.all_cols()};
    for (auto cols = turns.rbegin(); cols != turns.rend(); ++cols)
        generate(graph, part.col_range(*cols), first_col + cols->begin);
    if (!mxp_) return;
    for (const Range& cols : part.col_blocks()) {
        const Range rows{first_col + cols.begin, first_col + cols.end};
        const Tile<double> square = window_on(part, rows, cols);
        if (square.rank != graph.rank()) continue;
        graph.submit(codelets::RaiseDiagonal{},
                     read(columns_tile<double>(graph, square.rank, {&mxp_->shifts(), 1}, rows)),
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
    const Index block = distribution_.cols.block();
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
    generate_matrix(setup, a_, 0);
    generate(setup, x_, order_);
    std::optional<TiledMatrix<float>> factors;
    if (mxp_)
        scale(setup, 0,
              factors.emplace(engine_, distribution_, Layout::row_major));  // takes their memory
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
    if (mxp_ && factors) {
        result.refinement =
            solve_mixed(graph, *mxp_, x_, *factors,
                        graph.has_gpus() ? Updates::fp16 : Updates::exact, Pivoting::none);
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
    generate(graph, residual, order_);
    Check check;
    check.b_max = norm(graph, Norm::max, residual);
    check.x_max = norm(graph, Norm::max, x_);
    check.x_one = norm(graph, Norm::one, x_);
    // HPL-MxP's matrix is twice as large as the factors whose place it takes, so it comes in parts.
    constexpr Index parts = 4;
    const Index width =
        mxp_ ? round_up(ceil_div(order_, parts), distribution_.cols.block()) : order_;
    Column row_norms(order_);
    for (const Range cols : cut_up({0, order_}, std::max<Index>(1, width))) {
        const TiledMatrix<double> part = mxp_ ? make_columns(cols) : a_;
        generate_matrix(graph, part, cols.begin);
        add_multiple(row_norms, 1, row_sums(graph, part));
        check.a_one = std::max(check.a_one, norm(graph, Norm::one, part));
        gemm(graph, -1.0, part, x_.row_range(cols), 1.0, residual);
        graph.wait();
    }
    check.a_infinity = largest_magnitude(row_norms);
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
