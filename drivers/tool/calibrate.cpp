#include <fmt/format.h>

#include <array>
#include <random>

#include "codelets/batched_gemm.hpp"
#include "codelets/convert.hpp"
#include "codelets/copy.hpp"
#include "codelets/densify.hpp"
#include "codelets/factor_panel.hpp"
#include "codelets/fill_random.hpp"
#include "codelets/hpl_generator.hpp"
#include "codelets/permute_rows.hpp"
#include "codelets/row_norms.hpp"
#include "codelets/scale.hpp"
#include "codelets/scale_rows.hpp"
#include "codelets/solve_by_inverse.hpp"
#include "codelets/swap_rows.hpp"
#include "codelets/trsm.hpp"
#include "drivers/tool/models.hpp"
#include "runtime/error.hpp"
#include "runtime/graph.hpp"

namespace inlay::bench {
namespace {

using namespace codelets;

double median(std::vector<double> values) {
    if (values.empty()) return 0;
    std::nth_element(values.begin(), values.begin() + std::ssize(values) / 2, values.end());
    return values[values.size() / 2];
}

/// One worker's operands, in LU's layouts. Each shape has its own, as in a real run: a core takes
/// up to three times as long over a narrow corner of a wider tile.
template <class T>
struct Workbench {
    static constexpr Index batch_order = 16;

    Workbench(Graph& graph, Shape tall) {
        const auto random = [&](Shape shape, Layout layout, double bound) {
            Tile<T> made = graph.temporary<T>(graph.rank(), shape, layout);
            graph.submit(
                FillRandom<T>{
                    {1, false, -bound, 2 * bound}, Range{0, shape.rows}, Range{0, shape.cols}},
                write(made));
            return made;
        };
        panel = random(tall, Layout::column_major, 0.5);
        tile = random(tall, Layout::row_major, 0.5);
        triangle = random({tall.cols, tall.cols}, Layout::column_major, 1e-4);
        inverse = random({tall.cols, tall.cols + 1}, Layout::column_major, 0);
        for (Tile<T>& operand : batch)
            operand = random({batch_order * batch_order, tall.cols}, Layout::column_major, 0.5);
        floats = graph.temporary<float>(graph.rank(), tall, Layout::row_major);
        norms = graph.temporary<double>(graph.rank(), {tall.rows, 1}, Layout::column_major);
        pivots = graph.temporary<int>(graph.rank(), {tall.cols, Pivots<int>::columns},
                                      Layout::column_major);
    }

    /// Offers each codelet once.
    template <class Submit>
    void every_codelet(const Submit& offer) const {
        const auto [m, n] = tile.shape();
        const Gemm<T> gemm{{Compute<T>(1e-3), 1}};
        offer(gemm, read(panel.below(n)), read(tile.top(n)), readwrite(tile.below(n)));
        const BatchItem<T, T> item{gemm,
                                   {nullptr, batch_order, batch_order, batch_order},
                                   {nullptr, batch_order, batch_order, batch_order},
                                   {nullptr, batch_order, batch_order, batch_order}};
        offer(StridedGemm<T, T>{item}, read(batch[0]), read(batch[1]), readwrite(batch[2]));
        offer(Scale<T>{-1}, readwrite(tile));
        offer(Convert<T, T>{}, read(panel.top(1)), write(tile));
        offer(FillRandom<T>{{2, false, -0.5, 1}, Range{0, m / 4}, Range{0, n}},
              write(tile.top(m / 4)));
        if constexpr (Scalar<T>) {
            std::vector<RowMove> moves(n);
            for (int row = 0; row < n; ++row) moves[row] = {row, int(n) - 1 - row};
            offer(Densify<T>{std::make_shared<std::vector<SparseEntry<T>>>(1)}, write(tile));
            offer(GenerateHpl<T>{Range{0, m}, 0, m}, write(tile));
            offer(Copy<T>::all_of({m, n}), read(tile), write(panel));
            offer(FactorPanel<T>{}, readwrite(panel), write(pivots));
            offer(InvertUnitLower<T>{}, read(triangle), write(inverse));
            offer(SwapAndSolve<T>{}, read(pivots), read(triangle), read(inverse), readwrite(tile));
            offer(SwapRows<T>{}, read(pivots), readwrite(tile));
            offer(PermuteRows<T>{std::make_shared<std::vector<RowMove>>(moves)}, readwrite(tile));
            offer(Trsm<T>{Triangle::lower, Diagonal::unit}, read(triangle), readwrite(tile.top(n)));
            offer(RowNorms<T>{VectorNorm::one}, read(tile), write(norms));
            offer(ScaleRows<T>{}, read(norms), read(tile), write(floats));
            if constexpr (std::is_same_v<T, double>)
                offer(MakeDominant{}, read(norms.top(n)), readwrite(tile.top(n)));
        }
    }

    Tile<T> panel, tile, triangle, inverse;
    std::array<Tile<T>, 3> batch;
    Tile<float> floats;
    Tile<double> norms;
    Tile<int> pivots;
};

/// One codelet at a time, on all the workers at once. Returns the errors of the predictions.
template <class T>
std::vector<double> run_shape(Engine& engine, Graph& graph, Shape shape, int worker_count) {
    std::vector<Workbench<T>> workers;
    while (std::ssize(workers) < worker_count) workers.emplace_back(graph, shape);
    graph.wait();
    const auto traced = engine.trace_this();
    for (int turn = 0, count = 1; turn < count; ++turn) {
        for (const Workbench<T>& operands : workers) {
            count = 0;
            operands.every_codelet([&](const auto& codelet, const auto&... accesses) {
                if (count++ == turn) graph.submit(codelet, accesses...);
            });
        }
        graph.wait();
    }
    std::vector<double> errors;
    for (const Timeline::Run& run : engine.timeline().runs)
        errors.push_back(std::abs(run.predicted / run.alone - 1));
    return errors;
}

/// One processor's rates differ from host to host, and old samples would outweigh the new ones.
template <class T>
void forget_samples(DeviceModel& model, Graph& graph, Shape shape) {
    const Workbench<T> operands(graph, shape);
    graph.wait();
    operands.every_codelet([&](const auto& codelet, const auto&... accesses) {
        model.codelet(codelet.name, codelet.cost(accesses.tile.shape()...)).restore({});
    });
}

/// Returns the errors on the test shapes.
template <class T>
std::vector<double> calibrate_type(Engine& engine, bool gpu) {
    Graph graph(engine);
    graph.require_gpu(gpu ? 0 : only_cores);
    graph.set_window(std::numeric_limits<Index>::max());
    const Index unit = gpu ? 256 : 48;
    Shape most{gpu ? 49152 : 4096, 8 * unit};
    while (gpu && most.rows > 2 * most.cols &&
           4 * most.entries() * sizeof(T) > double(engine.least_gpu_memory()))
        most.rows /= 2;
    if (!gpu) forget_samples<T>(engine.core_model(), graph, most);
    std::mt19937 seeded(sizeof(T));
    std::vector<double> errors;
    const int shapes_to_test = gpu ? 8 : 16;  // a core's times scatter more
    const int shapes_to_learn = 2 * shapes_to_test;
    for (int shape = 0; shape < shapes_to_learn + shapes_to_test; ++shape) {
        const Index n = unit * std::uniform_int_distribution<Index>(2, 8)(seeded);
        const Index m =
            16 * std::uniform_int_distribution<Index>(most.cols / 8, most.rows / 16)(seeded);
        const auto found = run_shape<T>(engine, graph, {m, n}, gpu ? 1 : engine.cpu_count());
        if (shape >= shapes_to_learn) errors.insert(errors.end(), found.begin(), found.end());
    }
    return errors;
}

double measure_bus(Engine& engine) {
    const Shape shape{4096, 4096};
    Graph graph(engine);
    graph.require_gpu(0);
    const auto tile = graph.temporary<float>(graph.rank(), shape, Layout::column_major);
    std::vector<double> rates;
    for (int round = 0; round < 5; ++round) {
        graph.submit(Scale<float>{0}, write(tile));
        graph.wait();
        const double start = now();
        graph.on_host(read(tile), [](auto /*entries*/) {}).wait();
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
        std::vector<double> all;
        const auto step = [&](const char* type, auto calibrate_one) {
            std::fflush(stdout);
            const std::vector<double> errors = calibrate_one(engine, gpu);
            fmt::print("  {}: median error {:.1f}% on {} tasks of unseen shapes\n", type,
                       100 * median(errors), errors.size());
            all.insert(all.end(), errors.begin(), errors.end());
        };
        step("FP64", calibrate_type<double>);
        step("FP32", calibrate_type<float>);
        step("FP16", calibrate_type<Half>);
        fmt::print("  all:  median error {:.1f}%\n", 100 * median(all));
        if (!gpu) continue;
        DeviceRates rates = model.rates();
        rates.bus = measure_bus(engine);
        model.set_rates(rates);
        fmt::print("  bus:  {:.1f} GB/s\n", rates.bus / 1e9);
    }
    const std::filesystem::path directory = ModelStore::default_directory();
    const bool kept = ModelStore(directory).save(engine.core_model()) ||
                      (engine.gpu_count() > 0 && ModelStore(directory).save(engine.gpu_model()));
    if (!kept)
        fail(Fault::io,
             "the models cannot be kept in '{}': set INLAY_HOME to a directory that can be written",
             directory.string());
    fmt::print("The models are in {}\n", directory.string());
}

}  // namespace inlay::bench
