#include <fmt/format.h>

#include <numbers>
#include <random>

#include "codelets/all.hpp"
#include "codelets/workbench.hpp"
#include "drivers/tool/models.hpp"
#include "runtime/base/error.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay::bench {
namespace {

using namespace codelets;

double median(std::vector<double> values) {
    if (values.empty()) return 0;
    std::nth_element(values.begin(), values.begin() + std::ssize(values) / 2, values.end());
    return values[values.size() / 2];
}

/// Relative to tasks' real times.
struct Errors {
    std::vector<double> of_model;
    std::vector<double> of_noise;  ///< What a perfect model would still miss.

    void add(const Errors& more) {
        of_model.insert(of_model.end(), more.of_model.begin(), more.of_model.end());
        of_noise.insert(of_noise.end(), more.of_noise.begin(), more.of_noise.end());
    }
};

/// One codelet at a time, on all the workers at once.
template <class T>
Errors run_shape(Engine& engine, Graph& graph, Shape shape, int worker_count) {
    std::vector<Workbench<T>> workers;
    while (std::ssize(workers) < worker_count) workers.emplace_back(graph, shape);
    graph.wait();
    const auto traced = engine.trace_this();
    for (int turn = 0, count = 1; turn < count; ++turn) {
        for (const Workbench<T>& operands : workers) {
            count = 0;
            calibrate_all(operands, [&](const auto& codelet, const auto&... accesses) {
                if (count++ == turn) graph.submit(codelet, accesses...);
            });
        }
        graph.wait();
    }
    std::vector<Timeline::Run> runs = engine.timeline().runs;
    std::ranges::sort(runs, {}, &Timeline::Run::id);
    Errors errors;
    for (std::size_t i = 0; i < runs.size(); ++i) {
        errors.of_model.push_back(std::abs(runs[i].predicted / runs[i].alone - 1));
        // Two workers ran the same task, and each brought its own noise.
        if (i % worker_count > 0 && runs[i].kind == runs[i - 1].kind)
            errors.of_noise.push_back(std::abs(runs[i - 1].alone / runs[i].alone - 1) /
                                      std::numbers::sqrt2);
    }
    return errors;
}

/// One processor's rates differ from node to node, and old samples would outweigh the new ones.
template <class T>
void forget_samples(DeviceModel& model, Graph& graph, Shape shape) {
    const Workbench<T> operands(graph, shape);
    graph.wait();
    calibrate_all(operands, [&](const auto& codelet, const auto&... accesses) {
        model.codelet(codelet.name, codelet.cost(accesses.tile.shape()...)).restore({});
    });
}

/// Returns the errors on the test shapes.
template <class T>
Errors calibrate_type(Engine& engine, bool gpu) {
    GraphSetup setup{.placement = gpu ? Placement::on_gpu(0) : Placement::on_cores(),
                     .workspace_limit = std::numeric_limits<Index>::max()};
    if (engine.gpu_count() > 0)
        setup.emulation = Emulation::on(engine, double(engine.least_gpu_memory()) / 2);
    Graph graph(engine, setup);
    const Index unit = gpu ? 256 : 48;
    Shape most{gpu ? 49152 : 4096, 8 * unit};
    while (gpu && most.rows > 2 * most.cols &&
           4 * most.entries() * sizeof(T) > double(engine.least_gpu_memory()))
        most.rows /= 2;
    if (!gpu) forget_samples<T>(engine.core_model(), graph, most);
    std::mt19937 seeded(sizeof(T));
    Errors errors;
    const int shapes_to_test = gpu ? 8 : 16;  // a core's times scatter more
    const int shapes_to_learn = 2 * shapes_to_test;
    for (int shape = 0; shape < shapes_to_learn + shapes_to_test; ++shape) {
        const Index n = unit * std::uniform_int_distribution<Index>(2, 8)(seeded);
        const Index m =
            16 * std::uniform_int_distribution<Index>(most.cols / 8, most.rows / 16)(seeded);
        const auto found = run_shape<T>(engine, graph, {m, n}, gpu ? 1 : engine.cpu_count());
        if (shape >= shapes_to_learn) errors.add(found);
    }
    return errors;
}

double measure_bus(Engine& engine) {
    const Shape shape{4096, 4096};
    Graph graph(engine, {.placement = Placement::on_gpu(0)});
    const auto tile = graph.temporary<float>(graph.rank(), shape, Layout::column_major);
    std::vector<double> rates;
    for (int round = 0; round < 5; ++round) {
        graph.submit(Scale<float>{0}, write(tile));
        graph.wait();
        const double start = now();
        graph.on_host(read(tile), [](auto /*entries*/) {});
        graph.drain();
        rates.push_back(shape.entries() * sizeof(float) / (now() - start));
    }
    return median(rates);
}

}  // namespace

void calibrate(Engine& engine) {
    require(engine.ranks().size() == 1, "calibrate on one rank of each kind of host");
    for (const bool gpu : {false, true}) {
        if ((gpu ? engine.gpu_count() : engine.cpu_count()) == 0) continue;
        DeviceModel& model = gpu ? engine.gpu_model() : engine.core_model();
        fmt::print("{}\n", model.identity());
        if (gpu)
            model.adopt_measured(gpu::measure(engine.resources().gpus[0].device, model.rates()));
        Errors all;
        const auto step = [&](const char* type, auto calibrate_one) {
            std::fflush(stdout);
            const Errors errors = calibrate_one(engine, gpu);
            fmt::print("  {}: median error {:.1f}% on {} tasks of unseen shapes\n", type,
                       100 * median(errors.of_model), errors.of_model.size());
            all.add(errors);
        };
        step("FP64", calibrate_type<double>);
        step("FP32", calibrate_type<float>);
        step("FP16", calibrate_type<Half>);
        fmt::print("  all:  median error {:.1f}%\n", 100 * median(all.of_model));
        if (!all.of_noise.empty())
            fmt::print("        the same task's own noise is {:.1f}%\n",
                       100 * median(all.of_noise));
        if (!gpu) continue;
        DeviceRates rates = model.rates();
        rates.bus = measure_bus(engine);
        model.set_rates(rates);
        fmt::print("  bus:  {:.1f} GB/s\n", rates.bus / 1e9);
    }
    const std::string directory = model_directory();
    const bool kept = ModelStore(directory).save(engine.core_model()) ||
                      (engine.gpu_count() > 0 && ModelStore(directory).save(engine.gpu_model()));
    if (!kept)
        fail(Fault::io,
             "the models cannot be kept in '{}': set INLAY_HOME to a directory that can be written",
             directory);
    fmt::print("The models are in {}\n", directory);
}

}  // namespace inlay::bench
