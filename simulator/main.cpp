#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "algorithms/lu/lu_tuning.hpp"
#include "drivers/common/analysis.hpp"
#include "interfaces/routines/list.hpp"
#include "perfmodels/atomic_file.hpp"
#include "runtime/base/error.hpp"
#include "runtime/base/json_text.hpp"
#include "runtime/machine/host_memory.hpp"
#include "simulator/node.hpp"

namespace inlay::simulator {
namespace {

struct Request {
    std::string routine = "getrf";
    Index order = 32768;
    Index block = 0;
    std::string json_file;
    EngineOptions engine;
};

void add_options(CLI::App& app, Request& request) {
    const CLI::Range count(0, 1 << 20, "");
    const CLI::Range factor(1e-3, 1e3, "");
    const auto size = CLI::AsSizeValue(false).description("");
    Node& machine = node();
    app.option_defaults()->always_capture_default();
    app.add_option("routine", request.routine, "getrf is HPL's solve")
        ->check(CLI::IsMember(
            std::vector<std::string>(routines::names.begin(), routines::names.end())));
    app.add_option("-N", request.order, "The order")->check(CLI::Range(1, 1 << 22, ""));
    app.add_option("--nb", request.block, "The tile width; 0 chooses it")
        ->check(CLI::Range(Index{0}, widest_panel, ""));
    app.add_option("--cpus", machine.cpus, "CPU workers")->check(count);
    app.add_option("--gpus", machine.gpus, "GPUs")->check(count);
    app.add_option("--core-model", machine.core_model,
                   "A shipped model's name, or a stored one's file");
    app.add_option("--gpu-model", machine.gpu_model, "Likewise");
    app.add_option("--core-speed", machine.core_speed, "Multiplies the model's rates")
        ->check(factor);
    app.add_option("--gpu-speed", machine.gpu_speed, "Likewise")->check(factor);
    app.add_option("--gpu-memory", machine.gpu_memory, "Of each GPU, as 12G")->transform(size);
    app.add_option("--peer-bus", machine.peer_bus,
                   "Bytes a second between GPUs, as 300e9; 0 for the host's bus")
        ->check(CLI::NonNegativeNumber.description(""));
    app.add_option("--sched", request.engine.scheduler,
                   "inlay, one of StarPU's policies, or a plug-in's path");
    app.add_option("--sched-opt", request.engine.scheduler_options, "KEY=VALUE, for a plug-in")
        ->allow_extra_args(false);
    app.add_option("--trace", request.engine.files.trace,
                   "Chrome's trace (.json) or a chart (.svg)");
    app.add_option("--dag", request.engine.files.dag, "The tasks, for Graphviz");
    app.add_option("--json", request.json_file, "Also write the result here");
}

bool beyond_gpus(const Request& request) {
    double matrices = 0;
    routines::with_routine<double>(request.routine,
                                   [&](auto routine) { matrices = routine.operands.size(); });
    const double bytes = matrices * Shape{request.order, request.order}.entries() * sizeof(double);
    return node().gpus > 0 && bytes > 0.92 * node().gpus * double(node().gpu_memory);
}

/// The operands start on their GPUs, as far as they fit, as in the real drivers. Returns the flops.
double run_routine(Engine& engine, const Request& request) {
    const Index n = request.order;
    Graph graph(engine);
    if (beyond_gpus(request))
        graph.set_device_cache(std::make_shared<DeviceCache>(node().gpu_memory));
    const auto matrix = [&](Index cols) {
        TiledMatrix<double> made(engine, lu_distribution({n, cols}, request.block, ProcessGrid()),
                                 Layout::row_major);
        const std::vector<Strip> strips = made.col_strips();
        for (auto col = strips.rbegin(); col != strips.rend(); ++col) {
            graph.require_gpu(made.tile(made.row_strips().front(), *col).buffer->preferred_gpu());
            scale(graph, 0, made.col_range(col->indices.hull()));
        }
        graph.require_gpu(no_gpu);
        graph.wait();
        return made;
    };
    if (request.routine == "getrf") {
        const auto a = matrix(n);
        const auto b = matrix(1);
        const auto traced = engine.trace_this();
        eliminate(graph, a, b);
        trsm(graph, Triangle::upper, Diagonal::non_unit, a, b);
        graph.wait();
        return double(n) * double(n) * (2.0 / 3 * double(n) + 1.5);
    }
    double flops = 0;
    routines::with_routine<double>(request.routine, [&](auto routine) {
        std::vector<double> tau(n);
        if constexpr (requires { routine.tau; }) routine.tau = tau;
        const auto run = [&](const auto&... operands) {
            const auto traced = engine.trace_this();
            routine.submit(graph, operands...);
            graph.wait();
            flops = routine.flops(operands.shape()...);
        };
        const auto square = [&](const routines::Role& /*role*/) { return matrix(n); };
        std::apply(run, std::apply([&](auto... roles) { return std::tuple{square(roles)...}; },
                                   routine.operands));
    });
    return flops;
}

void simulate(Request& request) {
    const Node& machine = node();
    if (request.block == 0) {
        request.block = best_panel_width(request.order, {machine.cpus, machine.gpus});
        if (beyond_gpus(request))
            request.block = width_beyond_gpu(request.block, double(request.order) * sizeof(double),
                                             double(machine.gpu_memory));
    }
    constexpr Index most_columns = 640;  // their tasks just fit in a recording
    require(request.order / request.block <= most_columns, "N is limited to {} tiles of NB",
            most_columns);
    if (!request.json_file.empty()) require_writable(request.json_file);
    request.engine.record = true;
    Engine engine(request.engine);
    const double flops = run_routine(engine, request);
    const driver::Analysis run(engine);
    const double gflops = flops / run.seconds / 1e9;
    fmt::print("Simulated {}, N = {}, NB = {}, on {} cores and {} GPUs, with {}\n", request.routine,
               request.order, request.block, machine.cpus, machine.gpus,
               engine.options().scheduler);
    fmt::print(
        "{:.4f} s, {:.1f} Gflop/s; cores idle {:.1f}%, GPUs idle {:.1f}%; {:.3f} x the lower "
        "bound\n",
        run.seconds, gflops, 100 * run.mean_idle(false), 100 * run.mean_idle(true),
        run.over_bound());
    engine.write_traces();
    if (request.json_file.empty()) return;
    const nlohmann::json result{{"format", 1},
                                {"routine", request.routine},
                                {"n", request.order},
                                {"nb", request.block},
                                {"cpus", machine.cpus},
                                {"gpus", machine.gpus},
                                {"scheduler", engine.options().scheduler},
                                {"seconds", run.seconds},
                                {"gflops", gflops},
                                {"idle", std::map(run.idle.begin(), run.idle.end())},
                                {"critical_path_seconds", run.critical_path},
                                {"area_seconds", run.area}};
    replace_file(request.json_file, json_text(result) + "\n");
}

}  // namespace
}  // namespace inlay::simulator

int main(int argc, char** argv) {
    CLI::App app("Runs Inlay's algorithms and policies on a simulated node.", "inlay simulate");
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
