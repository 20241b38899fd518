#include "drivers/common/machine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "algorithms/lu/lu_model.hpp"
#include "algorithms/lu/lu_plan.hpp"
#include "codelets/blas/gemm.hpp"
#include "codelets/entrywise/hpl_generator.hpp"
#include "drivers/common/hpl_system.hpp"
#include "drivers/common/process.hpp"
#include "drivers/common/relative_rates.hpp"
#include "perfmodels/atomic_file.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/graph/graph.hpp"
#include "runtime/machine/cgroup.hpp"
#include "runtime/machine/host_blas.hpp"
#include "runtime/machine/host_memory.hpp"
#include "runtime/starpu/instance.hpp"

namespace inlay::driver {
namespace {

DeviceModel& main_model(const Engine& engine) {
    return engine.gpu_count() > 0 ? engine.gpu_model() : engine.core_model();
}

Index probe_order(const Engine& engine) {
    const bool gpus = engine.gpu_count() > 0;
    Index order = gpus ? 2048 : 512;
    while (gpus && order > 64 && 4 * sizeof(double) * order * order > engine.least_gpu_memory()) {
        order /= 2;
    }
    return order;
}

/// The probe shows a rank that is shared or sick. The models know how LU's tasks differ from it.
double predict_lu_efficiency(const Engine& engine) {
    const bool gpus = engine.gpu_count() > 0;
    DeviceModel& model = main_model(engine);
    const Shape square{probe_order(engine), probe_order(engine)};
    const Cost probe = codelets::Gemm<double>{}.cost(square, square, square);
    const double probe_rate = probe.flops / model.seconds(codelets::Gemm<double>::name, probe);
    const Index order = gpus ? 65536 : 16384;
    const Index width = best_panel_width(order, {1, gpus ? 1 : 0, engine.gpu_width_factor()});
    return hpl_flops(order) / predict_seconds({order, width, 1, gpus}, model) / probe_rate;
}

/// Ranks may share a core, and a quota may leave them fewer than they can run on. Collective.
int cores_of_node(const Engine& engine) {
    const Resources& resources = engine.resources();
    CpuSet cpus;
    std::size_t shares = 0;
    for (const auto& cores : all_gather_records(resources.node_ranks, resources.cores.cores)) {
        shares += cores.size();
        for (const CpuSet& core : cores) cpus.insert(cpus.end(), core.begin(), core.end());
    }
    return int(std::min(shares, engine.topology().cores_in(cpus).size()));
}

}  // namespace

double measure_gflops(Engine& engine, double duration) {
    const bool gpus = engine.gpu_count() > 0;
    const Index order = probe_order(engine);
    constexpr int chain_length = 8;
    Graph graph(engine);
    const auto random_tile = [&](int gpu) {
        auto tile = graph.temporary<double>(graph.rank(), {order, order}, Layout::row_major, gpu);
        graph.submit(codelets::GenerateHpl<double>{Range{0, order}, 0, order}, write(tile));
        return tile;
    };
    const Tile<double> input = random_tile(no_gpu);
    std::vector<Tile<double>> outputs(gpus ? 2 * engine.gpu_count() : engine.cpu_count());
    for (int i = 0; i < std::ssize(outputs); ++i) outputs[i] = random_tile(gpus ? i / 2 : no_gpu);

    // Every rank keeps working to the end, so ranks that share a device slow each other equally.
    constexpr double warm_up = 0.1;
    double rate = 0;
    for (const double seconds : {warm_up, duration}) {
        graph.wait();
        const double start = now();
        const double flops_before = graph.sequence()->flops_done();
        do {
            for (int link = 0; link < chain_length; ++link) {
                for (const Tile<double>& output : outputs) {
                    graph.submit(codelets::Gemm<double>{{1, 1}}, read(input), read(input),
                                 readwrite(output));
                }
            }
            graph.drain();
        } while (now() - start < seconds);
        rate = (graph.sequence()->flops_done() - flops_before) / (now() - start);
    }
    graph.wait();
    return rate / 1e9;
}

std::string list_in_ranges(std::vector<int> numbers) {
    std::ranges::sort(numbers);
    IndexSet set;
    for (const int number : numbers) set.append({number, number + 1});
    std::vector<std::string> parts;
    for (const Range& range : set.ranges()) {
        parts.push_back(range.size() == 1 ? fmt::format("{}", range.begin)
                                          : fmt::format("{}-{}", range.begin, range.end - 1));
    }
    return fmt::format("{}", fmt::join(parts, ","));
}

std::string list_cpus(const std::vector<CpuSet>& cores) {
    CpuSet cpus;
    for (const CpuSet& core : cores) cpus.insert(cpus.end(), core.begin(), core.end());
    return list_in_ranges(cpus);
}

std::string counted(Index count, const char* noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string RankRecord::name() const {
    return fmt::format("rank {} on {}{}", rank, host,
                       gpu_uuids.empty() ? "" : fmt::format(" ({})", fmt::join(gpu_uuids, ", ")));
}

std::string RankRecord::hardware() const {
    if (gpus.empty()) return counted(cpu_workers, "CPU worker") + " on " + processor;
    return fmt::format("{}{}", gpu_sharers > 1 ? fmt::format("1/{} of ", gpu_sharers) : "",
                       fmt::join(gpus, ", "));
}

double RankInfo::matrix_memory() const {
    return gpus.empty() ? std::min(address_space, host_memory / ranks_on_node)
                        : gpu_memory * double(gpus.size());
}

std::string RankRecord::summary() const {
    return fmt::format("{} on cores {}, {}{}", counted(cpu_workers, "CPU worker"), cores,
                       gpus.empty() ? "no GPU" : fmt::format("{} x {}", gpus.size(), gpus.front()),
                       gpu_sharers > 1 ? fmt::format(" shared by {} ranks", gpu_sharers) : "");
}

Machine survey(Engine& engine, const Communicator& job) {
    static std::once_flag noted;
    if (job.rank() == 0) std::call_once(noted, [&] { note_thread_variables(engine); });
    const Resources& resources = engine.resources();
    RankInfo mine;
    mine.host = resources.node;
    mine.processor = resources.processor;
    mine.blas = host_blas::description();
    mine.cpu_workers = engine.cpu_count();
    mine.cores = list_cpus(resources.cores.cores);
    mine.host_cores = cores_of_node(engine);
    if (const auto kibibytes = number_in("/proc/meminfo", "MemTotal:"))
        mine.host_memory_bytes = 1024 * double(*kibibytes);
    mine.gpu_problems = resources.gpu_problems;
    if (!engine.gpu_path().empty()) mine.gpu_messages = engine.gpu_path();
    mine.ranks_on_node = resources.ranks_on_node;
    mine.width_factor = engine.gpu_width_factor();
    for (const Resources::Gpu& used : resources.gpus) {
        mine.gpus.push_back(used.device.name);
        mine.gpu_uuids.push_back(used.device.uuid);
        mine.gpu_sharers = used.sharers;
        mine.gpu_memory = double(engine.least_gpu_memory());
    }
    if (job.size() > 1) {
        mine.gflops = mine.dgemm_gflops.emplace(measure_gflops(engine, 0.25));
        mine.lu_efficiency = predict_lu_efficiency(engine);
    } else if (engine.gpu_count() > 0) {
        mine.gflops = engine.gpu_count() * engine.gpu_model().rates().fp64 / 1e9;
    } else {
        mine.gflops = double(resources.cores.cores.size()) * engine.core_model().rates().fp64 / 1e9;
    }
    engine.trim_pools();

    Machine machine = all_gather_records(job, mine);
    for (RankInfo& rank : machine) {
        rank.network = engine.network();
        rank.panel_method = engine.panel_method();
    }
    machine[job.rank()].model = &main_model(engine);
    flag_slow_ranks(machine);
    refresh_memory(machine, job);
    return machine;
}

void refresh_memory(Machine& machine, const Communicator& ranks) {
    std::vector<double> free(2 * machine.size());
    const std::size_t me = ranks.rank();
    ranks.barrier();  // the node's other ranks have freed theirs
    free[2 * me] = double(available_host_memory());
    free[2 * me + 1] = double(available_address_space());
    ranks.sum(free);
    for (std::size_t rank = 0; rank < machine.size(); ++rank) {
        machine[rank].host_memory = free[2 * rank];
        machine[rank].address_space = free[2 * rank + 1];
    }
}

void flag_slow_ranks(Machine& machine) {
    std::vector<Reading> readings;
    for (const RankInfo& rank : machine) readings.push_back({rank.hardware(), rank.gflops});
    const auto relative = relative_rates(readings);
    for (std::size_t rank = 0; rank < machine.size(); ++rank)
        machine[rank].slow = relative[rank].value_or(1) <= 0.9;
}

bool is_uniform(const Machine& machine) {
    return std::ranges::count(machine, machine.front().hardware(), &RankInfo::hardware) ==
           std::ssize(machine);
}

bool has_gpus(const Machine& machine) {
    return std::ranges::any_of(machine, [](const RankInfo& rank) { return !rank.gpus.empty(); });
}

double least_gpu_memory(const Machine& machine) {
    double least = HUGE_VAL;
    for (const RankInfo& rank : machine) {
        if (!rank.gpus.empty()) least = std::min(least, rank.gpu_memory);
    }
    return least;
}

std::string version_line() {
    return fmt::format("Inlay {} ({}, {})", INLAY_VERSION, StarpuInstance::version(),
                       gpu::library_versions());
}

std::string describe_hardware(const Engine& engine, const Machine& machine) {
    const RankInfo& first = machine.front();
    const std::string ranks =
        machine.size() == 1 ? "" : fmt::format("{} ranks, the first with ", machine.size());
    const std::string messages =
        first.gpu_messages ? "Messages:  " + *first.gpu_messages + "\n" : "";
    return fmt::format("{}\nWorkers:   {}{}\nBLAS:      {}\nScheduler: {}\n{}", version_line(),
                       ranks, first.summary(), first.blas, engine.options().scheduler, messages);
}

MachineRecord describe(const Engine& engine, const Machine& machine) {
    MachineRecord all{INLAY_VERSION,
                      {StarpuInstance::version(), gpu::library_versions()},
                      engine.options().scheduler};
    for (int number = 0; const RankRecord& rank : machine)
        all.ranks.emplace_back(rank).rank = number++;
    const Network& network = machine.front().network;
    if (machine.size() > 1) all.network = {network.latency, network.bandwidth};
    return all;
}

void write_json(const std::string& path, const nlohmann::json& document) {
    replace_file(path, json_text(document) + "\n");
}

}  // namespace inlay::driver
