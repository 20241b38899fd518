#include "simulator/workloads.hpp"

#include "algorithms/lu/lu_tuning.hpp"
#include "interfaces/routines/list.hpp"
#include "runtime/base/error.hpp"
#include "runtime/trace/graph_file.hpp"
#include "simulator/node.hpp"

namespace inlay::simulator {
namespace {

/// Tiles are dealt evenly, so the smallest GPU sets what all hold.
std::size_t least_gpu_memory() {
    return std::ranges::min(node().gpus, {}, &driver::MachineDescription::Gpu::memory).memory;
}

bool beyond_gpus(double bytes) {
    return !node().gpus.empty() && bytes > 0.92 * double(node().gpus.size() * least_gpu_memory());
}

double bytes_of_operands(const Workload& workload) {
    double matrices = 1;  // in HPL's solve, which has no description
    routines::with_routine<double>(workload.routine,
                                   [&](auto routine) { matrices = routine.operands.size(); });
    return matrices * Shape{workload.order, workload.order}.entries() * sizeof(double);
}

GraphSetup with_evictions(const Workload& workload, double bytes) {
    if (!workload.planned_eviction || !beyond_gpus(bytes)) return {};
    return {.cache = std::make_shared<DeviceCache>(least_gpu_memory())};
}

/// It starts on its GPUs, as far as it fits, as in the real drivers. If it does not fit and nothing
/// plans the evictions, it starts on the host.
TiledMatrix<double> make_operand(Graph& graph, const Workload& workload, Index cols) {
    const TiledMatrix<double> made(
        graph.engine(),
        {Axis(workload.order, workload.width, ceil_div(workload.height, workload.width)),
         Axis(cols, workload.width, 1), ProcessGrid()},
        Layout::row_major);
    const bool on_host = !workload.planned_eviction && beyond_gpus(bytes_of_operands(workload));
    const std::vector<Strip> strips = made.col_strips();
    for (auto col = strips.rbegin(); col != strips.rend(); ++col) {
        const auto there = graph.with_placement(
            Placement::on_gpu(made.tile(made.row_strips().front(), *col).buffer->preferred_gpu()));
        if (!on_host) scale(graph, 0, made.col_range(col->indices.hull()));
        for (const Strip& row : on_host ? made.row_strips() : std::vector<Strip>{})
            graph.on_host(write(made.tile(row, *col)), [](auto /*entries*/) {});
    }
    graph.wait();
    return made;
}

double run_routine(Engine& engine, const Workload& workload) {
    const Index n = workload.order;
    Graph graph(engine, with_evictions(workload, bytes_of_operands(workload)));
    if (workload.routine == driver::hpl_solve_name) {
        const auto a = make_operand(graph, workload, n);
        const auto b = make_operand(graph, workload, 1);
        const auto traced = engine.trace_this();
        eliminate(graph, a, b);
        trsm(graph, Triangle::upper, Diagonal::non_unit, a, b);
        graph.wait();
        return double(n) * double(n) * (2.0 / 3 * double(n) + 1.5);
    }
    double flops = 0;
    routines::with_routine<double>(workload.routine, [&](auto routine) {
        std::vector<double> tau(n);
        if constexpr (requires { routine.tau; }) routine.tau = tau;
        const auto run = [&](const auto&... operands) {
            const auto traced = engine.trace_this();
            routine.submit(graph, operands...);
            graph.wait();
            flops = routine.flops(operands.shape()...);
        };
        const auto square = [&](const routines::Role&) { return make_operand(graph, workload, n); };
        std::apply(run, std::apply([&](auto... roles) { return std::tuple{square(roles)...}; },
                                   routine.operands));
    });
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
    Graph graph(engine, with_evictions(workload, bytes));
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

void Workload::settle() {
    if (!graph_file.empty()) {
        routine = "graph";
        order = 0;
        return;
    }
    const int gpus = int(node().gpus.size());
    const bool fits = !beyond_gpus(bytes_of_operands(*this));
    if (width == 0) {
        width = best_panel_width(order, {node().cores.count, gpus});
        if (!fits)
            width =
                width_beyond_gpu(width, double(order) * sizeof(double), double(least_gpu_memory()));
    }
    const bool lu = routine == driver::hpl_solve_name || routine == "getrf" || routine == "gesv";
    require(height == 0 || !lu, "LU's tiles are whole columns, so {} takes no --mb", routine);
    require(height % width == 0, "--mb {} is no multiple of the tiles' width, {}", height, width);
    // As the library cuts a matrix that is not on one GPU.
    constexpr std::array on_triangles{"potrf", "posv",  "potri", "trtri", "syrk",
                                      "herk",  "syr2k", "her2k", "symm",  "hemm"};
    const bool on_triangle = std::ranges::count(on_triangles, routine) > 0;
    const bool cholesky = routine == "potrf" || routine == "posv";
    if (height == 0) height = on_triangle && (gpus != 1 || !fits) ? 4 * width : order;
    constexpr double most_updates = 640 * 640;  // their tasks just fit in a recording
    const Index columns = order / width;
    require(double(columns) * double(columns) * double(ceil_div(order, height)) <=
                (cholesky ? 6 : 1) * most_updates,
            "tiles of {} x {} make too many tasks at N = {}: raise --nb or --mb",
            std::min(height, order), width, order);
}

double Workload::run(Engine& engine) const {
    return graph_file.empty() ? run_routine(engine, *this) : run_graph_file(engine, *this);
}

}  // namespace inlay::simulator
