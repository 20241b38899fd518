#include "drivers/hpl/dry_run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "drivers/health/wording.hpp"
#include "drivers/hpl/result_file.hpp"
#include "runtime/base/error.hpp"
#include "runtime/machine/host_memory.hpp"

namespace inlay::hpl {
namespace {

constexpr double memory_of_h100 = 80.0 * (1 << 30);
constexpr double free_share_of_a_card = 76.0 / 80;

/// An H100's model, with each rate as far below this sheet's as the H100's is below its own.
std::unique_ptr<DeviceModel> model_from(const DataSheet& sheet) {
    const DataSheet h100{.fp64 = 67e12, .bandwidth = 3.35e12, .memory = {}, .bus = 64e9};
    std::unique_ptr<DeviceModel> model = ModelStore::open("h100");
    DeviceRates rates = model->rates();
    rates.fp64 *= sheet.fp64 / h100.fp64;
    rates.bandwidth *= sheet.bandwidth / h100.bandwidth;
    if (sheet.bus) rates.bus *= *sheet.bus / *h100.bus;
    model->set_rates(rates);
    return model;
}

void give_gpu(driver::RankInfo& rank, DeviceModel& model, const Options& options) {
    const auto& sheet = options.cluster.data_sheet;
    const auto& cap = options.engine.resources.gpu_memory;
    require(!sheet || sheet->memory || cap,
            "--gpu-model needs the card's memory too, as in memory=180G");
    rank.gpus = {sheet ? options.cluster.gpu_model : model.identity()};
    rank.gpu_uuids.clear();
    rank.gpu_sharers = 1;
    rank.gpu_memory =
        cap ? double(*cap) : free_share_of_a_card * (sheet ? *sheet->memory : memory_of_h100);
    rank.gflops = model.rates().fp64 / 1e9;
    rank.lu_efficiency = 1;
    rank.width_factor = width_factor(model.rates(), sizeof(double));
    rank.model = &model;
    rank.network.has_gpus = true;
}

/// Ranks share out the node's cores, unless --cpus says what each has.
void share_node(driver::RankInfo& rank, int ranks, const Options& options) {
    if (options.engine.resources.cpus == automatic) {
        const int workers = std::max(1, rank.cpu_workers * rank.ranks_on_node / ranks);
        if (rank.gpus.empty()) rank.gflops *= double(workers) / rank.cpu_workers;
        rank.cpu_workers = workers;
    }
    rank.ranks_on_node = ranks;
}

std::string format_dat(const Input& input) {
    std::string text = "Input for HPL\nPlanned by inlay-hpl --dry-run\n";
    const auto line = [&](const auto& value, std::string_view label) {
        text += fmt::format("{:<12} {}\n", value, label);
    };
    const auto joined = [](const auto& values) {
        return fmt::format("{}", fmt::join(values, " "));
    };
    const auto list = [&](const std::vector<Index>& values, std::string_view label) {
        line(values.size(), fmt::format("# of {}", label));
        line(joined(values), label);
    };
    std::vector<int> rows;
    std::vector<int> cols;
    for (const GridSize& grid : input.grids) {
        rows.push_back(grid.rows);
        cols.push_back(grid.cols);
    }
    line(input.output_file, "output file");
    line(input.device, "device: 6 is stdout, 7 is stderr, and any other is that file");
    list(input.orders, "Ns");
    list(input.blocks, "NBs");
    line(input.mapping == Layout::row_major ? 0 : 1, "PMAP");
    line(input.grids.size(), "# of grids");
    line(joined(rows), "Ps");
    line(joined(cols), "Qs");
    line(input.threshold, "threshold");
    list(input.panel_factors, "PFACTs");
    list(input.smallest_blocks, "NBMINs");
    list(input.divisions, "NDIVs");
    list(input.recursive_factors, "RFACTs");
    list(input.broadcasts, "BCASTs");
    list(input.depths, "DEPTHs");
    line(input.swap, "SWAP");
    line(input.swap_threshold, "swapping threshold");
    line(input.l1_not_transposed, "L1");
    line(input.u_not_transposed, "U");
    line(input.equilibration, "Equilibration");
    line(input.alignment, "alignment");
    return text;
}

/// Prints it, and returns its entry of the JSON file.
health::Planned show_problem(const driver::Problem& problem, const driver::Machine& machine) {
    const GridSize grid = problem.arrangement.grid.size();
    const double entry_bytes = is_mxp(problem.method) ? sizeof(float) : sizeof(double);
    const double matrix_bytes = Shape{problem.order, problem.order}.entries() * entry_bytes;
    const auto [share, workspace] = problem.largest_need();
    const auto shortage = problem.shortage(machine);
    health::Planned entry{health::ProblemRecord::of(problem),
                          matrix_bytes,
                          share + workspace,
                          problem.beyond_gpu,
                          !shortage,
                          shortage};
    std::string text = fmt::format(
        "Memory for N = {}, NB = {}, {} x {}: {} for the matrix; up to {} on a rank, with its "
        "panels\n",
        problem.order, problem.block, grid.rows, grid.cols, format_bytes(matrix_bytes),
        format_bytes(share + workspace));
    if (problem.width != problem.block)
        text += fmt::format("Its panels and blocks are {} wide\n", problem.width);
    if (shortage) {
        text += fmt::format("It does not fit: {}\n", *shortage);
    } else if (problem.beyond_gpu) {
        text +=
            "It is larger than the GPUs, so it is kept in host memory, which is slower than "
            "predicted\n";
    }
    if (problem.method == driver::Method::hpl) {
        const double seconds = entry.predicted_seconds.emplace(problem.predicted_seconds(machine));
        const double rate = seconds > 0 ? driver::hpl_flops(problem.order) / seconds : 0;
        entry.predicted_gflops = rate / 1e9;
        text += fmt::format("Predicted time: {}\nPredicted rate: {}\n",
                            health::format_duration(seconds), health::format_rate(rate, "flop/s"));
    } else {
        text += "No time is predicted, as the model is of native FP64 alone\n";
    }
    if (problem.method == driver::Method::hpl && grid.ranks() > 1) {
        text += fmt::format("That is with a link of {:.3g} GB/s and a latency of {:.3g} us\n",
                            problem.network.bandwidth / 1e9, problem.network.latency * 1e6);
    }
    std::fputs(text.c_str(), stdout);
    return entry;
}

}  // namespace

std::unique_ptr<DeviceModel> stand_in(driver::Machine& machine, const Options& options) {
    const Cluster& cluster = options.cluster;
    for (driver::RankInfo& rank : machine) {
        rank.network.bandwidth = cluster.link.value_or(rank.network.bandwidth);
        rank.network.latency = cluster.latency.value_or(rank.network.latency);
    }
    if (!cluster.ranks && !cluster.ranks_per_node && !cluster.host_memory &&
        cluster.gpu_model.empty())
        return {};
    machine.resize(1);
    driver::RankInfo& rank = machine.front();
    rank.host = "host 1";
    rank.slow = false;
    rank.host_cores.reset();
    rank.host_memory_bytes.reset();
    rank.network.takes_turns = false;
    rank.address_space = HUGE_VAL;
    share_node(rank, cluster.ranks_per_node.value_or(1), options);
    std::unique_ptr<DeviceModel> model;
    if (!cluster.gpu_model.empty()) {
        model = cluster.data_sheet ? model_from(*cluster.data_sheet)
                                   : ModelStore::open(cluster.gpu_model);
        give_gpu(rank, *model, options);
        rank.host_memory = HUGE_VAL;  // a login node's says nothing of a GPU node's
    }
    if (cluster.host_memory) rank.host_memory = double(*cluster.host_memory);
    return model;
}

void show_plan(const Plan& plan, const Site& site, const Options& options) {
    if (const std::string& file = options.dat_file; !file.empty()) {
        std::error_code absent;
        require(!std::filesystem::is_regular_file(file, absent),
                "--write-dat would overwrite {}: remove it, or give another name", file);
        replace_file(file, format_dat(plan.input));
    }
    const auto cases = plan.cases();
    const std::string heading =
        format_parameters(plan.input) +
        fmt::format("Runs: {:.0f}\n", double(cases.size()) * double(plan.runs_per_case()));
    std::fputs(heading.c_str(), stdout);

    ResultFile file(options.json_file, header_for(plan.input, site.engine(), site.machine));
    file.header.status = "planned";
    for (driver::RankRecord& rank : file.header.ranks) rank.dgemm_gflops.reset();
    auto& planned = file.header.planned.emplace();
    for (const auto& [order, setting] : cases)
        planned.push_back(
            show_problem(driver::lay_out(order, setting, site.machine), site.machine));
    if (options.cluster.data_sheet) {
        file.header.data_sheet = options.cluster.gpu_model;
        std::fputs(
            "The plan rests on the data sheet's figures, and on no measurement of this GPU.\n"
            "Its kernels are taken to come as near to those figures as an H100's do.\n",
            stdout);
    }
    std::fflush(stdout);
    file.save();
}

}  // namespace inlay::hpl
