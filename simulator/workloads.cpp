#include "simulator/workloads.hpp"

#include <numeric>

#include "algorithms/lu/lu_plan.hpp"
#include "drivers/common/timed_work.hpp"
#include "simulator/replay.hpp"

namespace inlay::simulator {
namespace {

GraphSetup with_evictions(const Engine& engine, const Workload& workload, bool beyond_gpus) {
    if (!workload.planned_eviction || !beyond_gpus) return {};
    return {.cache = std::make_shared<DeviceCache>(engine.least_gpu_memory()),
            .ranks_compare_caches = true};
}

/// On several ranks its blocks are square, and a tile has as many of a rank's own as it may.
Distribution distribution_of(Shape shape, Shape tile, Index block, const ProcessGrid& grid) {
    if (grid.ranks().size() == 1)
        return {Axis(shape.rows, tile.rows, 1), Axis(shape.cols, tile.cols, 1), grid};
    const auto cyclic = [&](Index extent, Index side, int processes) {
        return Axis(extent, block,
                    side == uncut ? Axis::all_blocks : std::max<Index>(1, side / block),
                    deal_blocks(ceil_div(extent, block), std::vector(processes, 1.0)));
    };
    return {cyclic(shape.rows, tile.rows, grid.rows()), cyclic(shape.cols, tile.cols, grid.cols()),
            grid};
}

ProcessGrid grid_of(const Workload& workload) {
    return {workload.grid.rows, workload.grid.cols, Layout::row_major};
}

/// The largest share of a square matrix that a rank has.
Shape largest_share(const Workload& workload, Index block) {
    const auto along = [&](int processes) {
        return std::min(workload.order,
                        ceil_div(ceil_div(workload.order, block), processes) * block);
    };
    return {along(workload.grid.rows), along(workload.grid.cols)};
}

/// Of a panel or a block, as inlay-hpl chooses it.
Index block_for(const Engine& engine, const Workload& workload) {
    const int ranks = workload.grid.cols;
    if (workload.width > 0) return workload.width;
    return best_panel_width(workload.order, {ranks * engine.cpu_count(), ranks * engine.gpu_count(),
                                             engine.gpu_width_factor()});
}

/// It starts on its GPUs as far as it fits, and its first columns are those that stay, as in the
/// real drivers.
TiledMatrix<double> make_operand(Graph& graph, Distribution distribution) {
    const TiledMatrix<double> made(graph.engine(), std::move(distribution), Layout::row_major);
    std::vector<Tile<double>> tiles;
    made.for_each_local_tile(
        [&](const Tile<double>& tile, const Strip&, const Strip&) { tiles.push_back(tile); });
    for (auto tile = tiles.rbegin(); tile != tiles.rend(); ++tile) {
        const auto there = graph.with_placement(Placement::on_gpu(tile->buffer->preferred_gpu()));
        graph.submit("fill", {}, true, {}, {{tile->buffer, tile->window, Mode::write}});
    }
    graph.wait();
    return made;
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
    require(flops / flops_of_update < double(Recorder::most_runs * workload.grid.ranks()),
            "tiles of {} x {} make too many tasks at N = {}: raise --nb or --mb", tile.rows,
            tile.cols, n);
    return tiling;
}

/// As inlay-hpl lays it out.
Workload::Done run_hpl(Engine& engine, Host& host, const Workload& workload) {
    const Index n = workload.order;
    const double flops = double(n) * double(n) * (2.0 / 3 * double(n) + 1.5);
    Index width = block_for(engine, workload);
    const Shape local = largest_share(workload, width);
    const Index gathered = tallest_gathered_panel(PanelMethod::automatic, engine.network(), {n, n},
                                                  width, workload.grid, sizeof(double));
    const HplMemory memory = plan_hpl(n, width, local, workload.grid, gathered, engine.network());
    const auto room = double(engine.least_gpu_memory());
    const bool beyond =
        engine.gpu_count() > 0 && memory.on_each_gpu(n, width, engine.gpu_count()) > room;
    if (beyond && workload.width == 0)
        width = width_beyond_gpu(width, double(local.rows) * sizeof(double), room);

    const Tiling panels =
        as_asked({.tile = {uncut, width}, .rows_contiguous = true}, workload, flops);
    const Distribution of_a = distribution_of({n, n}, panels.tile, width, grid_of(workload));
    Graph graph(engine, with_evictions(engine, workload, beyond));
    const auto a = make_operand(graph, of_a);
    const auto b = make_operand(
        graph, {of_a.rows, Axis(1, 1, 1, {of_a.cols.strips().back().process}), of_a.grid});
    host.start_timing();
    eliminate(graph, a, b);
    trsm(graph, Triangle::upper, Diagonal::non_unit, a, b);
    graph.wait();
    return {flops, width};
}

/// As a call plans it, for square matrices. On one rank they are on the GPU, if there is one and
/// they fit.
template <class Routine, std::size_t... Operand>
Workload::Done run_routine(Engine& engine, Host& host, const Workload& workload, Routine routine,
                           std::index_sequence<Operand...> /*operands*/) {
    const Index n = workload.order;
    std::vector<Index> pivots(n);
    std::iota(pivots.begin(), pivots.end(), 1);
    std::vector<double> numbers(n);
    for_each_member<routines::Kind::pivots>(routine, [&](auto& list) { list = pivots; });
    for_each_member<routines::Kind::vector>(routine, [&](auto& list) { list = numbers; });

    const bool alone = workload.grid.ranks() == 1;
    const Index block = block_for(engine, workload);
    MatrixInfo square{"A",
                      n,
                      n,
                      sizeof(double),
                      sizeof(double),
                      Layout::column_major,
                      largest_share(workload, block)};
    if (!alone) std::tie(square.block, square.grid) = std::pair(Shape{block, block}, workload.grid);
    const double bytes = sizeof...(Operand) * square.bytes_of(square.local);
    const RowOfWorkers workers{engine.cpu_count(), engine.gpu_count()};
    Target target{
        .engine = engine,
        .own = workers,
        .most = workers,
        .tile_width = alone && workload.width > 0 ? std::optional(workload.width) : std::nullopt,
        .operand_bytes = bytes};
    const auto planned = [&] { return routine.plan(target, (void(Operand), square)...); };
    const bool beyond = is_beyond_gpus(engine, bytes, planned().workspace);
    target.beyond_gpus = beyond && !alone;
    if (alone && engine.gpu_count() == 1 && !beyond) square.gpu = 0;
    const Plan plan = planned();
    const double flops = routine.flops((void(Operand), square.shape())...);
    const std::array tilings{
        as_asked(with_few_tiles(square, plan.tilings.at(Operand)), workload, flops)...};

    GraphSetup setup = with_evictions(engine, workload, beyond);
    limit_temporaries(setup, engine, bytes, bytes);
    Graph graph(engine, setup);
    const auto operand = [&](const Tiling& tiling) {
        const ProcessGrid grid =
            tiling.of_transpose ? grid_of(workload).transposed() : grid_of(workload);
        const auto made = make_operand(graph, distribution_of({n, n}, tiling.tile, block, grid));
        return tiling.of_transpose ? made.transposed() : made;
    };
    const std::array matrices{operand(tilings[Operand])...};
    host.start_timing();
    submit(routine, graph, plan.width, matrices[Operand]...);
    graph.wait();
    return {flops, alone ? std::min(n, tilings.front().tile.cols) : block};
}

/// The buffers of a graph from a file. An edge is one of no size.
class StoredData {
public:
    /// What a task reads before any writes it is put where it starts.
    StoredData(Engine& engine, const StoredGraph& graph) : engine_(engine) {
        constexpr Index columns_in_a_round = 64;  // for each GPU
        if (engine.gpu_count() > 0)
            gpu_of_column_ =
                deal_blocks(columns_in_a_round * engine.gpu_count(), engine.gpu_speeds());
        Graph setup(engine);
        for (Index place = 0; const StoredTask& task : graph.tasks) {
            for (const Work::Use& use : task.work.uses) {
                if (!data_.contains(use.data)) add(setup, use);
                data_[use.data].last_user = place;
            }
            for (const Index earlier : task.after) {
                if (!data_.contains(edge(earlier)))
                    add(setup, {.data = edge(earlier), .mode = Mode::write});
                data_[edge(earlier)].last_user = place;
            }
            ++place;
        }
        setup.wait();
    }

    [[nodiscard]] double bytes_of_tiles() const { return bytes_of_tiles_; }

    /// Once for each task, in order. A temporary is freed after its last.
    std::vector<Operand> take_operands(const StoredTask& task, Index place) {
        std::vector<std::pair<Index, Mode>> wanted;
        wanted.reserve(task.work.uses.size() + task.after.size() + 1);
        for (const Work::Use& use : task.work.uses) wanted.emplace_back(use.data, use.mode);
        for (const Index earlier : task.after) wanted.emplace_back(edge(earlier), Mode::read);
        if (data_.contains(edge(place))) wanted.emplace_back(edge(place), Mode::write);
        std::vector<Operand> operands;
        operands.reserve(wanted.size());
        for (const auto& [number, mode] : wanted)
            operands.emplace_back(data_[number].all).mode = mode;
        for (const auto& [number, mode] : wanted) {
            const auto known = data_.find(number);
            if (known != data_.end() && known->second.last_user == place &&
                !known->second.all.buffer->is_tile())
                data_.erase(known);
        }
        return operands;
    }

private:
    struct Entry {
        Operand all;
        Index last_user = 0;
    };
    static Index edge(Index from_task) { return -1 - from_task; }

    void add(Graph& setup, const Work::Use& first_use) {
        constexpr Index rows = 32;  // too few to be padded
        const Shape shape{rows, ceil_div(Index(first_use.bytes), rows * Index{sizeof(double)})};
        const bool is_tile = first_use.tile.first >= 0;
        const int home = is_tile && !gpu_of_column_.empty()
                             ? gpu_of_column_[first_use.tile.second % std::ssize(gpu_of_column_)]
                             : no_gpu;
        const Operand& all = data_[first_use.data].all = {
            engine_.executor().allocate(shape, sizeof(double), Buffer::Life::temporary, home, {}),
            {{0, shape.rows}, {0, shape.cols}},
            Mode::write};
        all.buffer->place = first_use.tile;
        if (is_tile) bytes_of_tiles_ += double(first_use.bytes);
        if (first_use.mode == Mode::write) return;
        const bool on_gpu = first_use.found_in && engine_.gpu_count() > 0 &&
                            all.buffer->bytes() <= engine_.least_gpu_memory();
        all.buffer->note_access(Mode::write, all.window);
        engine_.executor().acquire({all, !on_gpu   ? no_gpu
                                         : is_tile ? home
                                                   : *first_use.found_in % engine_.gpu_count()},
                                   setup.sequence());
    }

    Engine& engine_;
    std::vector<int> gpu_of_column_;
    std::map<Index, Entry> data_;
    double bytes_of_tiles_ = 0;
};

Workload::Done run_stored(Engine& engine, Host& host, const Workload& workload) {
    const StoredGraph& stored = *workload.graph;
    const std::vector<GivenTimes> times = given_times(stored, engine);
    StoredData data(engine, stored);
    Graph graph(engine,
                with_evictions(engine, workload, is_beyond_gpus(engine, data.bytes_of_tiles())));
    host.start_timing();
    double flops = 0;
    for (Index place = 0; const StoredTask& task : stored.tasks) {
        const Work& work = task.work;
        if (task.measured && task.measured->pause) {
            graph.drain();
            host.sleep(*task.measured->pause);
        }
        const auto priority = graph.with_priority(Priority{work.priority, work.urgent, work.cores});
        const auto placed = graph.with_placement({work.may_use_cores, work.has_gpu_body});
        graph.submit(task.kind.c_str(), times[place], work.has_gpu_body, work.cost,
                     data.take_operands(task, place), {.divisible = work.cores > 1});
        flops += work.cost.flops;
        ++place;
    }
    graph.wait();
    return {flops};
}

}  // namespace

Workload::Done Workload::run(Engine& engine, Host& host) const {
    if (graph) return run_stored(engine, host, *this);
    if (routine == driver::hpl_solve_name) return run_hpl(engine, host, *this);
    Done done;
    routines::with_routine<double>(routine, [&]<class Routine>(const Routine& described) {
        done = run_routine(engine, host, *this, described,
                           std::make_index_sequence<Routine::operands.size()>());
    });
    return done;
}

}  // namespace inlay::simulator
