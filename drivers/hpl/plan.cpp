#include "drivers/hpl/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <filesystem>

#include "drivers/common/hpl_system.hpp"
#include "runtime/base/error.hpp"
#include "runtime/machine/host_memory.hpp"

namespace inlay::hpl {
namespace {

using driver::Machine;

std::vector<GridSize> choose_grids(std::vector<GridSize> grids, const Options& options,
                                   const Machine& machine) {
    const auto ranks = int(machine.size());
    std::optional<int> rows = options.grid_rows;
    std::optional<int> cols = options.grid_cols;
    if (grids.empty() && !cols && options.balance.kind == driver::Balance::Kind::given) {
        cols = int(options.balance.column_weights.size());
    }
    if (rows && cols) return {{*rows, *cols}};
    if (grids.empty() && rows) return {{*rows, std::max(1, ranks / *rows)}};
    if (grids.empty() && cols) return {{std::max(1, ranks / *cols), *cols}};
    if (grids.empty()) return {driver::choose_grid(machine)};
    for (GridSize& grid : grids) grid = {rows.value_or(grid.rows), cols.value_or(grid.cols)};
    return grids;
}

void grow(Machine& machine, Index ranks, const Options& options) {
    while (std::ssize(machine) < ranks) {
        const Index node = std::ssize(machine) / options.cluster.ranks_per_node.value_or(1);
        machine.push_back(machine.front());
        machine.back().host = fmt::format("host {}", node + 1);
    }
}

void check_grids(const std::vector<GridSize>& grids, const Options& options, Machine& machine) {
    constexpr Index most_ranks_on_paper = 1 << 18;
    const auto& weights = options.balance.column_weights;
    for (const GridSize& grid : grids) {
        require(weights.empty() || std::ssize(weights) == grid.cols,
                "--balance gives {} weights, and the grid {} x {} has {} process columns",
                weights.size(), grid.rows, grid.cols, grid.cols);
        require(grid.ranks() <= most_ranks_on_paper,
                "the grid {} x {} exceeds the limit of {} ranks", grid.rows, grid.cols,
                most_ranks_on_paper);
        require(
            options.dry_run || grid.ranks() <= std::ssize(machine),
            "the grid {} x {} needs {} ranks, and {} {} started: use mpirun -np {}, or -P and -Q",
            grid.rows, grid.cols, grid.ranks(), machine.size(),
            machine.size() == 1 ? "was" : "were", grid.ranks());
        require(grid.ranks() <= options.cluster.ranks.value_or(most_ranks_on_paper),
                "the grid {} x {} needs more ranks than --ranks gives", grid.rows, grid.cols);
        grow(machine, grid.ranks(), options);
    }
}

/// One order for all grids and blocks, so the largest that fits each of them.
Index choose_order(const Plan& plan, const Options& options, const Machine& machine) {
    std::vector<std::optional<Index>> blocks(plan.input.blocks.begin(), plan.input.blocks.end());
    if (blocks.empty()) blocks.emplace_back();
    Index order = options.largest_order;
    for (const GridSize& grid : plan.input.grids) {
        for (const auto& block : blocks) {
            const driver::Setting setting{grid, plan.input.mapping, plan.balance, block,
                                          plan.input.method};
            const double gflops = driver::lay_out(0, setting, machine).arrangement.gflops(machine);
            if (!options.order.given)
                order = std::min(order, Index(std::cbrt(1.5e9 * gflops * options.seconds_of_run)));
            order = driver::largest_order(setting, machine, order, options.order.share);
        }
    }
    return order;
}

}  // namespace

Input load_input(Options& options, const Communicator& ranks) {
    std::string text;
    ranks.agree([&] {
        if (ranks.rank() != 0) return;
        std::error_code ignored;
        for (const char* usual : {is_mxp(options.method) ? "HPL-MxP.dat" : "HPL.dat", "HPL.dat"}) {
            if (options.file.empty() && exists(std::filesystem::symlink_status(usual, ignored)))
                options.file = usual;
        }
        if (!options.file.empty()) text = read_text(options.file);
    });
    options.file = ranks.broadcast(options.file);
    Input input = options.file.empty()
                      ? Input{}
                      : parse_input(ranks.broadcast(text), options.file, is_mxp(options.method));
    input.method = options.method;
    for (const std::string& warning : input.warnings) {
        if (ranks.rank() == 0) driver::say("warning: " + warning);
    }
    return input;
}

Plan make_plan(Input input, const Options& options, Machine& machine, const Communicator& job) {
    Plan plan{std::move(input), options.balance, options.repeat, {}};
    Input& in = plan.input;
    const bool own_grid = options.cluster.ranks || options.each;
    if (own_grid) in.grids.clear();
    grow(machine, options.cluster.ranks.value_or(0), options);
    in.grids = choose_grids(in.grids, options, machine);
    job.agree([&] { check_grids(in.grids, options, machine); });
    if (options.block.given) in.blocks = options.block.values;

    const auto smallest = [&](Index own_choice) { return -Index(job.max(-double(own_choice))); };
    std::vector<std::string> chosen;
    if (!options.order.values.empty()) {
        in.orders = options.order.values;
    } else if (options.order.given || in.orders.empty()) {
        in.orders = {smallest(choose_order(plan, options, machine))};
        if (in.orders.front() == 0)
            fail(Fault::out_of_memory, "there is too little free memory for any N");
        chosen.push_back(fmt::format("N = {}", in.orders.front()));
    }
    if (in.blocks.empty()) {
        const Index order = *std::max_element(in.orders.begin(), in.orders.end());
        const driver::Setting setting{in.grids.front(), in.mapping, plan.balance, {}, in.method};
        in.blocks = {smallest(driver::lay_out(order, setting, machine).block)};
        chosen.push_back(fmt::format("NB = {}", in.blocks.front()));
    }
    if ((options.file.empty() || own_grid) && machine.size() > 1 &&
        !(options.grid_rows && options.grid_cols)) {
        chosen.push_back(fmt::format("a grid of {} x {}", in.grids[0].rows, in.grids[0].cols));
    }
    if (!chosen.empty()) {
        plan.notes.push_back(fmt::format("{}chose {}",
                                         options.file.empty() ? "no HPL.dat here; " : "",
                                         fmt::join(chosen, ", ")));
    }
    if (!options.file.empty()) {
        plan.notes.emplace_back(
            "PFACT, NBMIN, NDIV, RFACT, BCAST, DEPTH, SWAP, L1, U, EQUIL and ALIGN have no effect "
            "here, beyond the runs' number and names");
    }
    return plan;
}

std::vector<Plan::Case> Plan::cases() const {
    std::vector<Case> all;
    for (const GridSize& grid : input.grids) {
        for (const Index order : input.orders) {
            for (const Index block : input.blocks) {
                all.push_back({order, {grid, input.mapping, balance, block, input.method}});
            }
        }
    }
    return all;
}

std::vector<std::string> advice_on(const driver::Problem& problem, const Machine& machine) {
    std::vector<std::string> advice;
    if (problem.width > problem.block) {
        advice.push_back(fmt::format(
            "NB = {} is narrow for N = {}: panels are grouped {} at a time, into blocks of {}",
            problem.block, problem.order, problem.width / problem.block, problem.width));
    } else if (problem.width < problem.block) {
        advice.push_back(fmt::format("NB = {} is split into panels and blocks of {}", problem.block,
                                     problem.width));
    }
    if (problem.beyond_gpu) {
        advice.push_back(fmt::format(
            "N = {} does not fit the GPUs: it is kept in host memory, and factored in groups",
            problem.order));
    }
    constexpr Index far_too_wide = 3;
    constexpr double worth_tuning = 0.05;  // seconds
    const Index best = best_panel_width(problem.order, problem.arrangement.workers(machine));
    const double seconds =
        driver::hpl_flops(problem.order) / 1e9 / problem.arrangement.gflops(machine);
    if (problem.width > far_too_wide * best && seconds > worth_tuning) {
        advice.push_back(fmt::format("hint: for N = {}, NB = {} should be much faster than {}",
                                     problem.order, best, problem.block));
    }
    return advice;
}

}  // namespace inlay::hpl
