#include "drivers/tool/bench/blacs_grid.hpp"

#include <mpi.h>

#include <limits>

#include "codelets/entrywise/hpl_generator.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/machine/host_blas.hpp"

// NOLINTBEGIN(readability-identifier-naming): ScaLAPACK has no header
extern "C" {
int Csys2blacs_handle(MPI_Comm communicator);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridexit(int context);
}
// NOLINTEND(readability-identifier-naming)

namespace inlay::bench {

BlacsGrid::BlacsGrid(const Engine& engine, Tuning tuning) : engine_(engine), tuning_(tuning) {
    context_ = Csys2blacs_handle(MPI_Comm_f2c(engine.ranks().mpi_handle()));
    Cblacs_gridinit(&context_, "Row", tuning.rows, tuning.cols);
}

BlacsGrid::~BlacsGrid() {
    Cblacs_gridexit(context_);
}

BlacsGrid::Matrix BlacsGrid::random(Shape shape, Index first_col) const {
    const int rank = engine_.ranks().rank();
    const IndexSet rows = own(shape.rows, tuning_.rows, rank / tuning_.cols);
    const IndexSet cols = own(shape.cols, tuning_.cols, rank % tuning_.cols);
    std::optional<Array<double>> local;
    engine_.ranks().agree([&] { local.emplace(Shape{rows.size(), cols.size()}); });
    Index col = 0;
    for (const Range& range : cols.ranges()) {
        codelets::GenerateHpl<double>{rows, first_col + range.begin, shape.rows}.cpu(
            local.value().block().sub(0, col, rows.size(), range.size()));
        col += range.size();
    }
    return {local.value(),
            {1, context_, narrow(shape.rows), narrow(shape.cols), tuning_.block, tuning_.block, 0,
             0, local.value().ld()}};
}

BlacsGrid::Matrix BlacsGrid::dominant(Index order) const {
    const int rank = engine_.ranks().rank();
    Matrix a = random({order, order}, 0);
    for (const Run& run : match(own(order, tuning_.rows, rank / tuning_.cols),
                                own(order, tuning_.cols, rank % tuning_.cols))) {
        for (Index i = 0; i < run.length; ++i)
            a.local.block()(run.from + i, run.to + i) = double(order);
    }
    return a;
}

Timer BlacsGrid::timer() const {
    host_blas::set_threads(engine_.cpu_count());
    return [this](const std::function<void()>& call) {
        engine_.ranks().barrier();
        const double start = now();
        call();
        return engine_.ranks().max(now() - start);
    };
}

IndexSet BlacsGrid::own(Index extent, Index processes, Index process) const {
    IndexSet indices;
    for (Index first = process * tuning_.block; first < extent;
         first += processes * tuning_.block) {
        indices.append({first, std::min(extent, first + tuning_.block)});
    }
    return indices;
}

Contender tuned(const Engine& engine, const std::string& name, double flops,
                const std::function<double(const BlacsGrid&)>& time) {
    using Tuning = BlacsGrid::Tuning;
    const auto run = [&engine, time](Tuning tuning) {
        engine.trim_pools();
        return time(BlacsGrid(engine, tuning));
    };
    const int ranks = engine.ranks().size();
    const auto label = [name](Tuning tuning) {
        return fmt::format("{}, {}x{}, NB {}", name, tuning.rows, tuning.cols, tuning.block);
    };
    Tuning best{1, ranks, 128};
    double best_seconds = std::numeric_limits<double>::infinity();
    const auto attempt = [&](Tuning tuning) {
        const double seconds = run(tuning);
        if (engine.ranks().rank() == 0)
            fmt::print(stderr, "tuning {}: {:.1f} Gflop/s\n", label(tuning), flops / seconds / 1e9);
        if (seconds >= best_seconds) return;
        best = tuning;
        best_seconds = seconds;
    };
    for (int rows = 1; rows * rows <= 2 * ranks; ++rows) {
        if (ranks % rows == 0) attempt({rows, ranks / rows, best.block});
    }
    for (const int block : {64, 192, 256, 384}) attempt({best.rows, best.cols, block});
    return {label(best), flops, [run, best] { return Sample{run(best)}; }};
}

}  // namespace inlay::bench
