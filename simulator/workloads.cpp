#include "simulator/workloads.hpp"

#include <numeric>

#include "interfaces/routines/list.hpp"
#include "runtime/trace/graph_file.hpp"

namespace inlay::simulator {
namespace {

GraphSetup with_evictions(const Engine& engine, const Workload& workload, bool beyond_gpus) {
    if (!workload.planned_eviction || !beyond_gpus) return {};
    return {.cache = std::make_shared<DeviceCache>(engine.least_gpu_memory())};
}

/// It starts on its GPUs, as far as it fits, as in the real drivers. If it does not fit and nothing
/// plans the evictions, it starts on the host.
TiledMatrix<double> make_operand(Graph& graph, Shape shape, const Tiling& tiling,
                                 bool beyond_gpus) {
    const TiledMatrix<double> made(graph.engine(),
                                   {Axis(shape.rows, tiling.tile.rows, 1),
                                    Axis(shape.cols, tiling.tile.cols, 1), ProcessGrid()},
                                   Layout::row_major);
    const bool on_host = beyond_gpus && graph.device_cache() == nullptr;
    const std::vector<Strip> strips = made.col_strips();
    for (auto col = strips.rbegin(); col != strips.rend(); ++col) {
        const auto there = graph.with_placement(
            Placement::on_gpu(made.tile(made.row_strips().front(), *col).buffer->preferred_gpu()));
        if (!on_host) scale(graph, 0, made.col_range(col->indices.hull()));
        for (const Strip& row : on_host ? made.row_strips() : std::vector<Strip>{})
            graph.on_host(write(made.tile(row, *col)), [](auto /*entries*/) {});
    }
    graph.wait();
    return tiling.of_transpose ? made.transposed() : made;
}

/// With the height that the user chose, if any. Throws if the run could not be recorded.
Tiling as_asked(Tiling tiling, const Workload& workload, double flops) {
    const Index n = workload.order;
    if (workload.height > 0) {
        require(!tiling.rows_contiguous, "LU's tiles are whole columns, so {} takes no --mb",
                workload.routine);
        tiling.tile.rows = workload.height;
    }
    const Shape tile{std::min(n, tiling.tile.rows), std::min(n, tiling.tile.cols)};
    const double flops_of_update = 2 * tile.entries() * double(tile.cols);
    require(flops / flops_of_update < Recorder::most_runs,
            "tiles of {} x {} make too many tasks at N = {}: raise --nb or --mb", tile.rows,
            tile.cols, n);
    return tiling;
}

/// As inlay-hpl lays it out on one rank.
double run_hpl(Engine& engine, Workload& workload) {
    const Index n = workload.order;
    const double flops = double(n) * double(n) * (2.0 / 3 * double(n) + 1.5);
    const bool chosen = workload.width > 0;
    Index& width = workload.width;
    if (!chosen)
        width = best_panel_width(
            n, {engine.cpu_count(), engine.gpu_count(), engine.gpu_width_factor()});
    const HplMemory memory = plan_hpl(n, width, {n, n}, {}, n, engine.network());
    const auto room = double(engine.least_gpu_memory());
    const bool beyond =
        engine.gpu_count() > 0 && memory.on_each_gpu(n, width, engine.gpu_count()) > room;
    if (beyond && !chosen) width = width_beyond_gpu(width, double(n) * sizeof(double), room);

    const Tiling panels =
        as_asked({.tile = {uncut, width}, .rows_contiguous = true}, workload, flops);
    Graph graph(engine, with_evictions(engine, workload, beyond));
    const auto a = make_operand(graph, {n, n}, panels, beyond);
    const auto b = make_operand(graph, {n, 1}, panels, beyond);
    const auto traced = engine.trace_this();
    eliminate(graph, a, b);
    trsm(graph, Triangle::upper, Diagonal::non_unit, a, b);
    graph.wait();
    return flops;
}

/// As a call plans it, for square matrices that are on the GPU if there is one and they fit.
template <class Routine, std::size_t... Operand>
double run_routine(Engine& engine, Workload& workload, Routine routine,
                   std::index_sequence<Operand...> /*operands*/) {
    const Index n = workload.order;
    std::vector<Index> pivots(n);
    std::iota(pivots.begin(), pivots.end(), 1);
    std::vector<double> numbers(n);
    for_each_member<routines::Kind::pivots>(routine, [&](auto& list) { list = pivots; });
    for_each_member<routines::Kind::vector>(routine, [&](auto& list) { list = numbers; });

    MatrixInfo square{"A", n, n, sizeof(double), sizeof(double), Layout::column_major, {n, n}};
    const double bytes = sizeof...(Operand) * square.bytes_of({n, n});
    const RowOfWorkers workers{engine.cpu_count(), engine.gpu_count()};
    const Target target{
        .engine = engine,
        .own = workers,
        .most = workers,
        .tile_width = workload.width > 0 ? std::optional(workload.width) : std::nullopt,
        .operand_bytes = bytes};
    const auto planned = [&] { return routine.plan(target, (void(Operand), square)...); };
    const bool beyond = is_beyond_gpus(engine, bytes, planned().workspace);
    if (engine.gpu_count() == 1 && !beyond) square.gpu = 0;
    const Plan plan = planned();
    const double flops = routine.flops((void(Operand), square.shape())...);
    const std::array tilings{
        as_asked(with_few_tiles(square, plan.tilings.at(Operand)), workload, flops)...};
    workload.width = std::min(n, tilings.front().tile.cols);

    GraphSetup setup = with_evictions(engine, workload, beyond);
    limit_temporaries(setup, engine, bytes, bytes);
    Graph graph(engine, setup);
    const std::array matrices{make_operand(graph, {n, n}, tilings[Operand], beyond)...};
    const auto traced = engine.trace_this();
    submit(routine, graph, plan.width, matrices[Operand]...);
    graph.wait();
    return flops;
}

/// Data that a task reads before any writes it starts on the host.
Operand make_data(Graph& graph, const Work::Use& first_use, const std::vector<int>& gpu_of_column) {
    constexpr Index rows = 32;  // too few to be padded
    const Shape shape{rows, ceil_div(Index(first_use.bytes), rows * Index{sizeof(double)})};
    const bool dealt = first_use.tile.first >= 0 && !gpu_of_column.empty();
    const Operand data{
        std::make_shared<Buffer>(
            shape, sizeof(double), Buffer::Life::temporary,
            dealt ? gpu_of_column[first_use.tile.second % std::ssize(gpu_of_column)] : no_gpu),
        {{0, shape.rows}, {0, shape.cols}}};
    data.buffer->place = first_use.tile;
    if (first_use.mode != Mode::write)
        graph.on_host(write(Tile<double>{data.buffer, 0, data.window}), [](auto /*entries*/) {});
    return data;
}

double run_graph_file(Engine& engine, const Workload& workload) {
    const std::vector<StoredTask> tasks = read_graph_file(workload.graph_file);
    require(tasks.size() < Recorder::most_runs, "the graph {} has {} tasks or more",
            workload.graph_file, Recorder::most_runs);
    Graph setup(engine);
    constexpr Index columns_in_a_round = 64;  // for each GPU
    const std::vector<int> gpu_of_column =
        setup.has_gpus() ? deal_blocks(columns_in_a_round * setup.gpu_count(), engine.gpu_speeds())
                         : std::vector<int>{};
    std::map<Index, Operand> data;
    std::map<Index, const StoredTask*> last_user;
    double bytes = 0;
    double flops = 0;
    for (const StoredTask& task : tasks) {
        require(task.work.uses.size() <= Task::most_operands,
                "task {} of the graph {} has more than {} operands", &task - tasks.data(),
                workload.graph_file, Task::most_operands);
        flops += task.work.cost.flops;
        for (const Work::Use& use : task.work.uses) {
            last_user[use.data] = &task;
            if (data.contains(use.data)) continue;
            data[use.data] = make_data(setup, use, gpu_of_column);
            if (use.tile.first >= 0) bytes += double(use.bytes);
        }
    }
    setup.wait();
    Graph graph(engine, with_evictions(engine, workload, is_beyond_gpus(engine, bytes)));
    const auto traced = engine.trace_this();
    for (const StoredTask& task : tasks) {
        std::vector<Operand> operands;
        operands.reserve(task.work.uses.size());
        for (const Work::Use& use : task.work.uses)
            operands.push_back({data[use.data].buffer, data[use.data].window, use.mode});
        for (const Work::Use& use : task.work.uses) {
            if (use.tile.first < 0 && last_user[use.data] == &task) data.erase(use.data);
        }
        const auto priority = graph.with_priority(Priority{task.work.priority, task.work.urgent});
        graph.submit(task.kind.c_str(), {}, task.work.has_gpu_body, task.work.cost,
                     std::move(operands));
    }
    graph.wait();
    return flops;
}

}  // namespace

double Workload::run(Engine& engine) {
    if (!graph_file.empty()) {
        routine = "graph";
        order = 0;
        return run_graph_file(engine, *this);
    }
    if (routine == driver::hpl_solve_name) return run_hpl(engine, *this);
    double flops = 0;
    routines::with_routine<double>(routine, [&]<class Routine>(const Routine& described) {
        flops = run_routine(engine, *this, described,
                            std::make_index_sequence<Routine::operands.size()>());
    });
    return flops;
}

}  // namespace inlay::simulator
