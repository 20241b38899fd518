#include <fmt/core.h>

#include <numeric>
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

constexpr int shapes_to_learn = 16;
constexpr int shapes_to_test = 8;

double median(std::vector<double> values) {
    if (values.empty()) return 0;
    std::nth_element(values.begin(), values.begin() + std::ssize(values) / 2, values.end());
    return values[values.size() / 2];
}

/// One worker's operands, in LU's layouts, of which each task takes a corner.
template <class T>
struct Workbench {
    Workbench(Graph& graph, Shape most) {
        const auto random = [&](Shape shape, Layout layout, double bound) {
            Tile<T> made = graph.temporary<T>(graph.rank(), shape, layout);
            graph.submit(
                FillRandom<T>{
                    {1, false, -bound, 2 * bound}, Range{0, shape.rows}, Range{0, shape.cols}},
                write(made));
            return made;
        };
        panel = random(most, Layout::column_major, 0.5);
        tile = random(most, Layout::row_major, 0.5);
        triangle = random({most.cols, most.cols}, Layout::column_major, 1e-4);
        inverse = random({most.cols, most.cols + 1}, Layout::column_major, 0);
        floats = graph.temporary<float>(graph.rank(), most, Layout::row_major);
        norms = graph.temporary<double>(graph.rank(), {most.rows, 1}, Layout::column_major);
        pivots = graph.temporary<int>(graph.rank(), {most.cols, Pivots<int>::columns},
                                      Layout::column_major);
    }

    Tile<T> panel, tile, triangle, inverse;
    Tile<float> floats;
    Tile<double> norms;
    Tile<int> pivots;
};

/// Offers each codelet once, on m x n.
template <class T, class Submit>
void every_codelet(const Workbench<T>& all, Index m, Index n, const Submit& offer) {
    const auto corner = [](const auto& tile, Index rows, Index cols) {
        return tile.sub({0, rows}, {0, cols});
    };
    const Tile<T> panel = corner(all.panel, m, n);
    const Tile<T> tile = corner(all.tile, m, n);
    const Tile<T> triangle = corner(all.triangle, n, n);
    const Gemm<T> gemm{{Compute<T>(1e-3), 1}};
    offer(gemm, read(panel.below(n)), read(tile.top(n)), readwrite(tile.below(n)));
    constexpr Index side = 16;
    const BatchItem<T, T> item{gemm,
                               {nullptr, side, side, side},
                               {nullptr, side, side, side},
                               {nullptr, side, side, side}};
    offer(StridedGemm<T, T>{item}, read(panel.top(side * side)), read(panel.top(side * side)),
          readwrite(corner(all.tile.transposed(), side * side, n)));
    offer(Scale<T>{-1}, readwrite(tile));
    offer(Convert<T, T>{}, read(corner(all.panel, 1, n)), write(tile));
    offer(FillRandom<T>{{2, false, -0.5, 1}, Range{0, m / 4}, Range{0, n}}, write(tile.top(m / 4)));
    if constexpr (Scalar<T>) {
        const Tile<int> pivots = all.pivots.top(n);
        const Tile<T> inverse = corner(all.inverse, n, n + 1);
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
        offer(RowNorms<T>{VectorNorm::one}, read(tile), write(all.norms.top(m)));
        offer(ScaleRows<T>{}, read(all.norms.top(m)), read(tile),
              write(all.floats.sub({0, m}, {0, n})));
        if constexpr (std::is_same_v<T, double>)
            offer(MakeDominant{}, read(all.norms.top(n)), readwrite(tile.top(n)));
    }
}

/// One codelet at a time, on all the cores at once. Returns the errors on the test shapes.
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
    std::vector<Workbench<T>> workers;
    while (std::ssize(workers) < (gpu ? 1 : engine.cpu_count())) workers.emplace_back(graph, most);
    std::mt19937 seeded(sizeof(T));
    std::shared_ptr<void> traced;
    for (int shape = 0; shape < shapes_to_learn + shapes_to_test; ++shape) {
        graph.wait();
        if (shape == shapes_to_learn) traced = engine.trace_this();
        const Index n = unit * std::uniform_int_distribution<Index>(2, 8)(seeded);
        const Index m =
            16 * std::uniform_int_distribution<Index>(most.cols / 8, most.rows / 16)(seeded);
        for (int turn = 0, count = 1; turn < count; ++turn) {
            for (const Workbench<T>& operands : workers) {
                count = 0;
                every_codelet(operands, m, n, [&](const auto& codelet, const auto&... accesses) {
                    if (count++ == turn) graph.submit(codelet, accesses...);
                });
            }
            graph.wait();
        }
    }
    graph.wait();
    std::vector<double> errors;
    for (const Timeline::Run& run : engine.timeline().runs)
        errors.push_back(std::abs(run.predicted / run.alone - 1));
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
