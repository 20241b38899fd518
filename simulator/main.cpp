#include <numbers>
#include <random>

#include "algorithms/lu/lu_plan.hpp"
#include "drivers/common/analysis.hpp"
#include "drivers/common/number_option.hpp"
#include "drivers/common/timed_work.hpp"
#include "perfmodels/atomic_file.hpp"
#include "runtime/base/error.hpp"
#include "runtime/base/json_text.hpp"
#include "simulator/node.hpp"
#include "simulator/workloads.hpp"

namespace inlay::simulator {
namespace {

struct Request {
    Workload workload;
    std::string machine_file;
    /// The options that are given replace what the file says.
    driver::MachineDescription::Cores cores;
    driver::MachineDescription::Gpu each_gpu;
    int gpus = 1;
    double peer_bus = 0;
    std::string eviction = "planned";
    double noise = 0;
    std::uint32_t seed = 1;
    std::string json_file;
    EngineOptions engine;
};

void add_options(CLI::App& app, Request& request) {
    using driver::add_number;
    const driver::Numbers factor{1e-3, 1e3, "FACTOR"};
    Workload& workload = request.workload;
    app.option_defaults()->always_capture_default();
    app.add_option("routine", workload.routine, "hpl is HPL's solve")
        ->check(CLI::IsMember(driver::names_of_timed_work()));
    add_number(app, "-N", workload.order, "The order", {1, 1 << 22});
    add_number(app, "--nb", workload.width, "The tile width; 0 chooses it", {0, widest_panel});
    add_number(app, "--mb", workload.height, "The tile height; 0 chooses it", {0, 1 << 22});
    app.add_option("--graph", workload.graph_file, "Your own tasks, in place of a routine")
        ->excludes("routine", "-N", "--nb", "--mb");
    app.add_option("--machine", request.machine_file, "A machine's file, as `inlay info` writes");
    add_number(app, "--cpus", request.cores.count, "CPU workers", {0, 1 << 20});
    add_number(app, "--gpus", request.gpus, "GPUs", {0, 1 << 20});
    app.add_option("--core-model", request.cores.model,
                   "A shipped model's name, or a stored one's file");
    app.add_option("--gpu-model", request.each_gpu.model, "Likewise");
    add_number(app, "--core-speed", request.cores.speed, "Multiplies the model's rates", factor);
    add_number(app, "--gpu-speed", request.each_gpu.speed, "Likewise", factor);
    add_number(app, "--gpu-memory", request.each_gpu.memory, "Of each GPU, as 12G",
               driver::sizes_in_bytes(1e6));
    add_number(app, "--peer-bus", request.peer_bus,
               "Bytes a second between GPUs, as 300e9; 0 for the host's bus", {0, 1e15, "RATE"});
    app.add_option("--eviction", request.eviction,
                   "Planned by the graph, or on demand, when the policy may choose the victim")
        ->check(CLI::IsMember({"planned", "demand"}));
    add_number(app, "--noise", request.noise, "How far tasks' times vary, as 0.05 for 5%",
               {0, 1, "SHARE"});
    add_number(app, "--seed", request.seed, "Of that noise", {0, UINT32_MAX});
    app.add_option("--sched", request.engine.scheduler = read_settings().options.scheduler,
                   "inlay, another that `inlay info` lists, or a plug-in's path");
    app.add_option("--sched-opt", request.engine.scheduler_options, "KEY=VALUE, for a plug-in")
        ->allow_extra_args(false);
    add_number(app, "--window", request.engine.window, "Most tasks that are submitted ahead",
               {1, 1 << 24});
    app.add_option("--trace", request.engine.files.trace,
                   "Chrome's trace (.json) or a chart (.svg)");
    app.add_option("--dag", request.engine.files.dag, "The tasks, for Graphviz or --graph (.json)");
    app.add_option("--json", request.json_file, "Also write the result here");
}

driver::MachineDescription chosen_machine(const CLI::App& app, const Request& request) {
    driver::MachineDescription machine;
    if (!request.machine_file.empty()) {
        machine = driver::MachineDescription::read(request.machine_file);
        require(app.count("--gpus") == 0 || request.gpus <= std::ssize(machine.gpus),
                "the machine {} has only {} GPUs", request.machine_file, machine.gpus.size());
    }
    const auto replace = [&](const char* option, auto& value, const auto& given) {
        if (app.count(option) > 0) value = given;
    };
    if (app.count("--gpus") > 0) machine.gpus.resize(request.gpus);
    replace("--cpus", machine.cores.count, request.cores.count);
    replace("--core-model", machine.cores.model, request.cores.model);
    replace("--core-speed", machine.cores.speed, request.cores.speed);
    replace("--peer-bus", machine.peer_bus, request.peer_bus);
    for (auto& gpu : machine.gpus) {
        replace("--gpu-model", gpu.model, request.each_gpu.model);
        replace("--gpu-speed", gpu.speed, request.each_gpu.speed);
        replace("--gpu-memory", gpu.memory, request.each_gpu.memory);
        if (gpu.bus == 0) gpu.bus = ModelStore::open(gpu.model)->rates().bus;
    }
    return machine;
}

/// Log-normal factors with a mean of 1. The standard library's distributions differ between makers.
std::function<double()> noise_of(double deviation, std::uint32_t seed) {
    return [deviation, bits = std::mt19937(seed)]() mutable {
        const auto uniform = [&] { return (double(bits()) + 0.5) / 0x1p32; };
        const double radius = std::sqrt(-2 * std::log(uniform()));
        const double normal = radius * std::cos(2 * std::numbers::pi * uniform());
        return std::exp(deviation * normal - deviation * deviation / 2);
    };
}

void add_traffic_on_shared_links(nlohmann::json& result) {
    const nlohmann::json& moved = result["moved"];
    for (const auto& [name, rate, gpus] : node().links) {
        double bytes = 0;
        for (const int gpu : gpus) {
            bytes +=
                moved.value(link_name(no_gpu, gpu), 0.0) + moved.value(link_name(gpu, no_gpu), 0.0);
        }
        result["moved_on_shared_links"][name] = bytes;
    }
}

void simulate(Request& request) {
    Workload& workload = request.workload;
    workload.planned_eviction = request.eviction == "planned";
    const auto& [trace, dag] = request.engine.files;
    require_writable({request.json_file, trace, dag}, {request.machine_file, workload.graph_file});
    request.engine.record = true;
    if (request.noise > 0) request.engine.variation = noise_of(request.noise, request.seed);
    Engine engine(request.engine);
    const double flops = workload.run(engine);
    const driver::Analysis analysis = driver::analyse(engine, workload.routine);
    require(analysis.tasks < Index{Recorder::most_runs},
            "there are over {} tasks, which is more than can be recorded: raise --nb or --mb",
            Recorder::most_runs);
    const double seconds = analysis.seconds;
    const double gflops = flops / seconds / 1e9;
    fmt::print("Simulated {}, on {} cores and {} GPUs, with {}\n",
               workload.graph_file.empty() ? fmt::format("{}, N = {}, NB = {}", workload.routine,
                                                         workload.order, workload.width)
                                           : workload.graph_file,
               engine.cpu_count(), engine.gpu_count(), engine.options().scheduler);
    fmt::print(
        "{:.4f} s, {:.1f} Gflop/s; cores idle {:.1f}%, GPUs idle {:.1f}%; {:.3f} x the lower "
        "bound\n",
        seconds, gflops, 100 * analysis.mean_idle(false), 100 * analysis.mean_idle(true),
        analysis.over_bound());
    engine.write_traces();
    if (request.json_file.empty()) return;
    nlohmann::json result = analysis;
    add_traffic_on_shared_links(result);
    result.update(driver::describe_timed_work(workload.routine));
    result.update({{"format", 1},
                   {"n", workload.order},
                   {"nb", workload.width},
                   {"cpus", engine.cpu_count()},
                   {"gpus", engine.gpu_count()},
                   {"scheduler", engine.options().scheduler},
                   {"gflops", gflops}});
    replace_file(request.json_file, json_text(result) + "\n");
}

}  // namespace
}  // namespace inlay::simulator

int main(int argc, char** argv) {
    CLI::App app("Runs Inlay's algorithms and policies on a simulated node.", "inlay simulate");
    app.set_version_flag("--version", "Inlay " INLAY_VERSION);
    inlay::simulator::Request request;
    inlay::simulator::add_options(app, request);
    const auto reporting_errors = [&](const std::function<int()>& step) {
        try {
            return step();
        } catch (const CLI::Success& help) {
            return app.exit(help);
        } catch (const std::exception& error) {
            fmt::print(stderr, "inlay: error: {}\n", error.what());
            return EXIT_FAILURE;
        }
    };
    return reporting_errors([&] {
        app.parse(argc, argv);
        inlay::simulator::node() = inlay::simulator::chosen_machine(app, request);
        return inlay::simulator::inside_simulation([&] {
            return reporting_errors([&] {
                inlay::simulator::simulate(request);
                if (std::fflush(stdout) != 0)
                    inlay::fail(inlay::Fault::io, "the output could not all be written");
                return EXIT_SUCCESS;
            });
        });
    });
}
