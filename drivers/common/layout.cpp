#include "drivers/common/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "algorithms/lu/lu_model.hpp"
#include "runtime/machine/host_memory.hpp"

namespace inlay::driver {
namespace {

constexpr double mebibyte = 1 << 20;
constexpr double host_bytes_per_rank = 64 * mebibyte;    // the pool's smallest slabs, and tasks
constexpr double host_bytes_per_worker = 32 * mebibyte;  // BLAS's packing buffers
constexpr double least_useful_share = 0.1;  // of the largest: a slower rank's panels stall all

double sum(const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

int heaviest(const std::vector<double>& weights) {
    return int(std::max_element(weights.begin(), weights.end()) - weights.begin());
}

bool shares_are_useful(const std::vector<double>& weights) {
    const auto [least, most] = std::minmax_element(weights.begin(), weights.end());
    return *least >= least_useful_share * *most;
}

/// At most this many of `order` indices go to one process.
Index local_extent(Index order, Index width, const std::vector<double>& weights, int process) {
    if (weights[process] == 0) return 0;
    const bool cyclic =
        std::count(weights.begin(), weights.end(), weights[0]) == std::ssize(weights);
    const double blocks = std::ceil(double(order) / double(width));
    const double owned = std::ceil(blocks * weights[process] / sum(weights)) + (cyclic ? 0 : 1);
    return Index(std::min(double(order), owned * double(width)));
}

/// Ranks with the same hardware count as equally fast, unless one has been found slow.
std::vector<double> steady_speeds(const Machine& machine, Index ranks) {
    std::map<std::string, double> typical;
    for (const RankInfo& rank : machine) {
        if (!rank.slow) typical.emplace(rank.hardware(), rank.lu_gflops());
    }
    std::vector<double> speeds(ranks);
    for (Index number = 0; number < ranks; ++number) {
        const RankInfo& rank = machine[number];
        speeds[number] = rank.slow ? rank.lu_gflops() : typical.at(rank.hardware());
    }
    return speeds;
}

}  // namespace

RowOfWorkers Arrangement::workers(const Machine& machine) const {
    RowOfWorkers row;
    double gpus = 0;
    for (int col = 0; col < grid.cols(); ++col) {
        if (col_weights[col] == 0) continue;
        const RankInfo& rank = machine[grid.rank_at(0, col)];
        row.cores += rank.cpu_workers;
        gpus += double(rank.gpus.size()) / rank.gpu_sharers;
        if (!rank.gpus.empty()) row.width_factor = rank.width_factor;
    }
    if (gpus > 0) row.gpus = std::max(1, int(std::lround(gpus)));
    return row;
}

double Arrangement::gflops(const Machine& machine) const {
    double slowest = std::numeric_limits<double>::infinity();
    for (int row = 0; row < grid.rows(); ++row) {
        for (int col = 0; col < grid.cols(); ++col) {
            const double weight = row_weights[row] * col_weights[col];
            slowest = std::min(slowest, machine[grid.rank_at(row, col)].lu_gflops() / weight);
        }
    }
    return slowest * sum(row_weights) * sum(col_weights);
}

int Arrangement::busiest_rank() const {
    return grid.rank_at(heaviest(row_weights), heaviest(col_weights));
}

GridSize choose_grid(const Machine& machine) {
    std::map<std::string, int> counts;
    for (const RankInfo& rank : machine) ++counts[rank.hardware()];
    int common = 0;
    for (const auto& [hardware, count] : counts) common = std::gcd(common, count);
    // Twice as wide as tall: only process rows exchange swapped rows and share panels.
    int rows = std::max(1, int(std::sqrt(double(machine.size()) / 2)));
    while (common % rows != 0) --rows;
    return {rows, int(machine.size()) / rows};
}

Arrangement arrange_in_proportion(GridSize size, const std::vector<double>& capability) {
    std::vector<int> by_speed(size.ranks());
    std::iota(by_speed.begin(), by_speed.end(), 0);
    std::stable_sort(by_speed.begin(), by_speed.end(),
                     [&](int a, int b) { return capability[a] > capability[b]; });
    std::vector<int> table;
    const ProcessGrid by_columns(size.rows, size.cols, Layout::column_major);
    for (const int place : by_columns.ranks()) table.push_back(by_speed[place]);
    Arrangement best{{size.rows, size.cols, table}, {}, {}};
    const auto at = [&](int row, int col) { return capability[best.grid.rank_at(row, col)]; };

    // Try every corner of the grid. A column goes at the pace of its slowest rank there, and a
    // row then gets what its ranks can do beyond that.
    for (int rows = size.rows; rows > 0; --rows) {
        std::vector<double> row_weights(rows, std::numeric_limits<double>::infinity());
        std::vector<double> col_weights;
        for (int col = 0; col < size.cols; ++col) {
            col_weights.push_back(at(rows - 1, col));
            for (int row = 0; row < rows; ++row) {
                row_weights[row] = std::min(row_weights[row], at(row, col) / col_weights[col]);
            }
            if (shares_are_useful(row_weights) && shares_are_useful(col_weights) &&
                sum(row_weights) * sum(col_weights) >
                    sum(best.row_weights) * sum(best.col_weights)) {
                best.row_weights = row_weights;
                best.col_weights = col_weights;
            }
        }
    }
    best.row_weights.resize(size.rows);
    best.col_weights.resize(size.cols);
    return best;
}

Index Problem::tallest_gathered() const {
    if (is_mxp(method) && arrangement.grid.rows() > 1) return 0;  // with no pivots, it gathers none
    return tallest_gathered_panel(panel_method, network, {order, order}, width,
                                  arrangement.grid.size(), sizeof(double));
}

double Problem::bytes_for_a_column() const {
    const std::vector<double>& weights = arrangement.row_weights;
    const Index gathered = weights.size() > 1 ? tallest_gathered() : 0;
    return double(local_extent(order, 1, weights, heaviest(weights)) + gathered) * sizeof(double);
}

HplMemory Problem::need(int row, int col) const {
    const Index panel = std::max<Index>(1, std::min(width, order));
    const Shape local{local_extent(order, panel, arrangement.row_weights, row),
                      local_extent(order, panel, arrangement.col_weights, col)};
    HplMemory memory =
        plan_hpl(order, panel, local, arrangement.grid.size(), tallest_gathered(), network);
    // HPL-MxP keeps only FP32 factors, and its FP32 panels beside their FP16 copies.
    if (is_mxp(method)) memory.matrix /= 2;
    return memory;
}

HplMemory Problem::largest_need() const {
    return need(heaviest(arrangement.row_weights), heaviest(arrangement.col_weights));
}

std::optional<std::string> Problem::shortage(const Machine& machine) const {
    const auto lacks = [](double needed, const char* what, const std::string& node, double free) {
        return fmt::format("it needs {} ({:.0f} bytes) of {} on {}, and {} is free",
                           format_bytes(needed), needed, what, node, format_bytes(free));
    };
    const ProcessGrid& grid = arrangement.grid;
    std::map<std::string, std::pair<double, double>> nodes;  // needed and free
    std::map<std::pair<double, double>, HplMemory> needs;    // by the weights, which are few
    for (int place = 0; place < std::ssize(grid.ranks()); ++place) {
        const RankInfo& rank = machine[grid.ranks()[place]];
        const int row = place / grid.cols();
        const int col = place % grid.cols();
        const std::pair weights{arrangement.row_weights[row], arrangement.col_weights[col]};
        if (!needs.contains(weights)) needs[weights] = need(row, col);
        const auto [matrix, workspace] = needs[weights];
        double on_host =
            host_bytes_per_rank + matrix + workspace + rank.cpu_workers * host_bytes_per_worker;
        if (!rank.gpus.empty()) {
            const double on_gpu =
                beyond_gpu ? tuning::least_columns_on_gpu * bytes_for_a_column() * double(width)
                           : needs[weights].on_each_gpu(order, width, rank.gpus.size());
            if (on_gpu > rank.gpu_memory) {
                return lacks(on_gpu, "each GPU's memory", rank.host, rank.gpu_memory);
            }
            on_host = host_bytes_per_rank + (grid.ranks().size() > 1 ? workspace : 0) +
                      (beyond_gpu ? matrix : 0);
        }
        if (on_host > rank.address_space && rank.address_space < rank.host_memory) {
            return lacks(on_host, "memory (see ulimit -v)", rank.host, rank.address_space);
        }
        nodes[rank.host].first += on_host;
        nodes[rank.host].second = rank.host_memory;
    }
    for (const auto& [node, memory] : nodes) {
        if (memory.first > memory.second) return lacks(memory.first, "memory", node, memory.second);
    }
    return {};
}

Distribution Problem::distribution() const {
    const Index blocks = order == 0 ? 0 : (order - 1) / width + 1;
    return {Axis(order, width, Axis::all_blocks, deal_blocks(blocks, arrangement.row_weights)),
            Axis(order, width, 1, deal_blocks(blocks, arrangement.col_weights)), arrangement.grid};
}

double Problem::predicted_seconds(const Machine& machine) const {
    const RankInfo& first = machine.front();
    const double own =
        first.gpus.empty() ? first.cpu_workers : double(first.gpus.size()) / first.gpu_sharers;
    const auto in_use = [](const std::vector<double>& weights) {
        return int(std::ssize(weights) - std::ranges::count(weights, 0));
    };
    const GridSize grid{in_use(arrangement.row_weights), in_use(arrangement.col_weights)};
    const double devices =
        own * arrangement.gflops(machine) / first.lu_gflops() / double(grid.ranks());
    return predict_seconds(
        {order, width, devices, !first.gpus.empty(), grid, network, tallest_gathered()},
        *first.model);
}

/// The rule's width is good anywhere, so the models move it only a little, and for a clear gain.
static Problem with_modelled_width(const Problem& by_rule, const Machine& machine) {
    constexpr double clear_gain = 0.9;
    const Index unit = (machine.front().gpus.empty() ? tuning::core_panel : tuning::gpu_panel).unit;
    Problem best = by_rule;
    double least = clear_gain * by_rule.predicted_seconds(machine);
    for (const Index width : {by_rule.width - unit, by_rule.width + unit}) {
        Problem other = by_rule;
        other.block = other.width = width;
        if (width < unit || other.shortage(machine) || other.predicted_seconds(machine) >= least)
            continue;
        best = other;
        least = other.predicted_seconds(machine);
    }
    return best;
}

/// If it does not fit the GPUs, it is kept in host memory, in narrower panels.
static Problem with_room(Problem problem, const Setting& setting, const Machine& machine) {
    if (is_mxp(setting.method) || problem.arrangement.workers(machine).gpus == 0 ||
        !problem.shortage(machine))
        return problem;
    problem.beyond_gpu = true;
    problem.width =
        width_beyond_gpu(problem.width, problem.bytes_for_a_column(), least_gpu_memory(machine));
    problem.block = setting.block.value_or(problem.width);
    return problem;
}

Problem lay_out(Index order, const Setting& setting, const Machine& machine) {
    const auto with = [&](Arrangement arrangement) {
        const RowOfWorkers workers = arrangement.workers(machine);
        const Index block = setting.block_for(order, workers);
        Problem problem{order, block, panel_width_for(block, order, workers),
                        std::move(arrangement), setting.method};
        problem.network = machine.front().network;
        problem.panel_method = machine.front().panel_method;
        // Ranks have models of their own, and must agree.
        const bool modelled = machine.size() == 1 && !setting.block &&
                              setting.method == Method::hpl && machine.front().model != nullptr &&
                              (workers.gpus == 0 || !problem.shortage(machine));
        return modelled ? with_modelled_width(problem, machine) : problem;
    };
    const auto [rows, cols] = setting.grid;
    const Balance::Kind kind = setting.balance.kind;
    const bool unequal = !is_uniform({machine.begin(), machine.begin() + setting.grid.ranks()});
    if (kind != Balance::Kind::measured && (kind != Balance::Kind::where_unequal || !unequal)) {
        const std::vector<double> col_weights =
            kind == Balance::Kind::given ? setting.balance.column_weights : std::vector(cols, 1.0);
        return with_room(with({{rows, cols, setting.mapping}, std::vector(rows, 1.0), col_weights}),
                         setting, machine);
    }
    const std::vector<double> speeds = steady_speeds(machine, setting.grid.ranks());
    for (const double lean : {0.0, 0.125, 0.25, 0.5, 0.75, 1.0}) {
        std::vector<double> capability = speeds;
        for (std::size_t rank = 0; rank < speeds.size(); ++rank) {
            capability[rank] = std::pow(speeds[rank], 1 - lean) *
                               std::pow(1 + machine[rank].matrix_memory(), lean);
        }
        const Problem problem = with(arrange_in_proportion(setting.grid, capability));
        if (!problem.shortage(machine) || (lean == 1 && !has_gpus(machine))) return problem;
    }
    return with_room(with(arrange_in_proportion(setting.grid, speeds)), setting, machine);
}

Index largest_order(const Setting& setting, const Machine& machine, Index limit,
                    std::optional<double> share) {
    // A node that is filled to the brim starts to evict the programs' own pages.
    Machine cautious = machine;
    for (RankInfo& rank : cautious) {
        rank.host_memory *= share && rank.gpus.empty() ? *share : 0.9;
        rank.gpu_memory *= share.value_or(1);
    }
    // The shares stay those for speed: more unknowns are not worth a slow rank's pace.
    Problem problem = lay_out(0, setting, machine);
    problem.beyond_gpu = false;
    const RowOfWorkers workers = problem.arrangement.workers(machine);
    Index fits = 0;
    for (Index too_large = limit + 1; too_large - fits > 1;) {
        problem.order = fits + (too_large - fits) / 2;
        problem.width =
            panel_width_for(setting.block_for(problem.order, workers), problem.order, workers);
        (problem.shortage(cautious) ? too_large : fits) = problem.order;
    }
    const Index unit = setting.block_for(fits, workers);
    return fits >= unit ? fits / unit * unit : fits;
}

}  // namespace inlay::driver
