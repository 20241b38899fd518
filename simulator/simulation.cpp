#include "simulator/simulation.hpp"

#include <fmt/ranges.h>

#include "drivers/common/analysis.hpp"
#include "drivers/common/layout.hpp"
#include "inlay/version.h"
#include "simulator/starpu_policies.hpp"
#include "simulator/workloads.hpp"

namespace inlay::simulator {
namespace {

std::unique_ptr<DeviceModel> sped_up(const std::string& name, double factor) {
    std::unique_ptr<DeviceModel> model = ModelStore::open(name);
    DeviceRates rates = model->rates();
    for (double* rate : {&rates.fp64, &rates.fp32, &rates.fp16, &rates.bandwidth}) *rate *= factor;
    model->set_rates(rates);
    return model;
}

Engine::Description description_of(const driver::MachineDescription& machine) {
    Engine::Description host;
    host.resources.cores.cpu_workers.resize(machine.cores.count);
    host.models.push_back(sped_up(machine.cores.model, machine.cores.speed));
    const bool alike = std::ranges::all_of(machine.gpus, [&](const auto& gpu) {
        return gpu.model == machine.gpus.front().model && gpu.speed == machine.gpus.front().speed;
    });
    for (const auto& gpu : machine.gpus) {
        if (!alike || host.resources.gpus.empty())
            host.models.push_back(sped_up(gpu.model, gpu.speed));
        host.resources.gpus.push_back({{}, gpu.memory});
    }
    host.network = {
        .latency = machine.hosts.latency,
        .bandwidth = machine.hosts.link,
        .has_gpus = !machine.gpus.empty(),
        .rounds_alike = alike,
        .flops = host.models.back()->rates().fp64 *
                 double(machine.gpus.empty() ? machine.cores.count : std::ssize(machine.gpus))};
    return host;
}

/// The hosts, each with the engine that its graphs see.
struct Cluster {
    /// All ranks are recorded for a trace. Otherwise the first is, as the others would fill the
    /// memory.
    explicit Cluster(const Request& request) : world(request.machine) {
        const driver::MachineDescription& machine = request.machine;
        require(machine.cores.count > 0 || !machine.gpus.empty(),
                "there is nothing to compute on: 0 CPU workers and no GPU");
        for (int rank = 0; rank < machine.hosts.count; ++rank) {
            EngineOptions options = request.engine;
            options.record = rank == 0 || options.files.wanted();
            Engine::Description description = description_of(machine);
            description.make_executor = [&](Engine& engine) {
                auto host =
                    std::make_unique<Host>(engine, world, Noise(request.noise, request.seed, rank));
                hosts.push_back(host.get());
                return host;
            };
            engines.emplace_back(std::move(options), Communicator(rank, machine.hosts.count),
                                 std::move(description));
        }
    }

    World world;
    std::deque<Engine> engines;
    std::vector<Host*> hosts;
};

Workload workload_of(const Request& request, const PolicyMaker& policy) {
    const int ranks = request.machine.hosts.count;
    const int rows = request.grid_rows > 0 ? request.grid_rows
                                           : driver::choose_grid(driver::Machine(ranks)).rows;
    require(ranks % rows == 0, "{} ranks do not make {} process rows", ranks, rows);
    Workload workload{
        request.routine,
        {},
        request.order,
        request.width,
        request.height,
        {rows, ranks / rows},
        request.eviction == "auto" ? policy.follows_plan : request.eviction == "planned"};
    if (request.graph_file.empty()) return workload;
    require(ranks == 1, "a graph from a file runs on one rank");
    workload.routine = "graph";
    workload.order = 0;
    workload.graph = StoredGraph::read(request.graph_file, request.machine.cores.count,
                                       int(request.machine.gpus.size()));
    const auto is_explicit = [](const StoredTask& task) {
        return !task.after.empty() || task.seconds_on_core || task.seconds_on_gpu;
    };
    require(!request.engine.files.dag.ends_with(".json") ||
                std::ranges::none_of(workload.graph->tasks, is_explicit),
            "{} would lose the edges and times of {}: give --dag another ending",
            request.engine.files.dag, request.graph_file);
    return workload;
}

void add_traffic_on_shared_links(nlohmann::json& result,
                                 const driver::MachineDescription& machine) {
    for (const auto& [name, rate, gpus] : machine.links) {
        double bytes = 0;
        for (const int gpu : gpus) {
            for (const std::string& link : {link_name(no_gpu, gpu), link_name(gpu, no_gpu)})
                bytes += result["moved"].value(link, 0.0);
        }
        result["moved_on_shared_links"][name] = bytes;
    }
}

/// What is needed to repeat it.
nlohmann::json settings_of(const Request& request, const Workload& workload) {
    nlohmann::json keys = driver::describe_timed_work(workload.routine);
    keys.update({{"format", 1},
                 {"version", INLAY_VERSION},
                 {"n", workload.order},
                 {"mb", workload.height},
                 {"machine_name", request.machine.name},
                 {"machine", request.machine.as_json()},
                 {"cpus", request.machine.cores.count},
                 {"gpus", request.machine.gpus.size()},
                 {"ranks", request.machine.hosts.count},
                 {"grid", {workload.grid.rows, workload.grid.cols}},
                 {"scheduler", request.engine.scheduler},
                 {"scheduler_options", request.engine.scheduler_options},
                 {"rewrite", rewritten_policies().contains(request.engine.scheduler)},
                 {"eviction", workload.planned_eviction ? "planned" : "demand"},
                 {"window", request.engine.window},
                 {"noise", request.noise},
                 {"seed", request.seed},
                 {"asked_nb", workload.width}});
    if (workload.graph) keys["graph"] = request.graph_file;
    return keys;
}

}  // namespace

PolicyMaker policy_to_simulate(const std::string& name) {
    if (rewritten_policies().contains(name)) return rewritten_policies().at(name);
    const bool is_known = std::ranges::count(Engine::schedulers(), name) > 0;
    if (const auto maker = PolicyMaker::find(name)) return *maker;
    std::vector<std::string> names = PolicyMaker::built_in_names();
    for (const auto& [rewritten, maker] : rewritten_policies()) names.push_back(rewritten);
    fail(Fault::invalid_argument, "{}; give a plug-in's path, or one of {}",
         is_known ? fmt::format("StarPU's {} cannot be simulated", name)
                  : fmt::format("there is no scheduler '{}'", name),
         fmt::join(names, ", "));
}

std::set<std::string> options_taken_by(const std::string& policy,
                                       const std::vector<std::string>& options) {
    const auto maker = rewritten_policies().contains(policy) ? rewritten_policies().at(policy)
                                                             : PolicyMaker::find(policy);
    if (!maker) return {};
    Request request;
    request.machine.gpus.assign(2, {.bus = DeviceRates{}.bus});
    request.engine.scheduler_options = options;
    const Cluster cluster(request);
    try {
        cluster.hosts.front()->start_policy(*maker);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): some options are for other policies
    }
    return cluster.hosts.front()->policy_options().asked();
}

nlohmann::json simulate(const Request& request) {
    request.engine.files.check(request.machine.hosts.count);
    const PolicyMaker policy = policy_to_simulate(request.engine.scheduler);
    const Workload workload = workload_of(request, policy);
    Cluster cluster(request);
    for (Host* const host : cluster.hosts) host->start_policy(policy);
    Workload::Done done;
    cluster.world.clock.run(
        [&](int rank) { done = workload.run(cluster.engines[rank], *cluster.hosts[rank]); });

    std::vector<Timeline> timelines;
    double seconds = 0;
    for (const Host* const host : cluster.hosts) {
        if (timelines.empty() || request.engine.files.wanted())
            timelines.push_back(host->timeline());
        seconds = std::max(seconds, host->seconds());
    }
    require(seconds > 0, "its tasks take no time");
    request.engine.files.write(timelines);
    nlohmann::json result =
        driver::analyse(timelines.front(), *cluster.hosts.front(), workload.routine);
    add_traffic_on_shared_links(result, request.machine);
    result.update(settings_of(request, workload));
    result.update({{"seconds", seconds},
                   {"gflops", done.flops / seconds / 1e9},
                   {"nb", done.width},
                   {"bytes_sent", cluster.world.fabric.bytes_sent()}});
    if (workload.graph && workload.graph->tasks.front().measured) {
        double recorded = 0;
        for (const StoredTask& task : workload.graph->tasks)
            recorded = std::max(recorded, task.measured->end);
        result.update({{"recorded_seconds", recorded},
                       {"replayed_tasks", cluster.hosts.front()->replayed_tasks()}});
    }
    return result;
}

}  // namespace inlay::simulator
