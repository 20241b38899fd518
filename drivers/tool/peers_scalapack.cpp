#include <mpi.h>

#include <array>
#include <limits>

#include "codelets/hpl_generator.hpp"
#include "codelets/scale.hpp"
#include "drivers/common/array.hpp"
#include "drivers/common/hpl_system.hpp"
#include "drivers/tool/peers.hpp"
#include "runtime/clock.hpp"
#include "runtime/host_blas.hpp"

// NOLINTBEGIN(readability-identifier-naming): ScaLAPACK has no header
extern "C" {
int Csys2blacs_handle(MPI_Comm communicator);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridexit(int context);
void pdgesv_(const int* n, const int* nrhs, double* a, const int* ia, const int* ja,
             const int* desca, int* pivots, double* b, const int* ib, const int* jb,
             const int* descb, int* info);
void pdgemm_(const char* op_a, const char* op_b, const int& m, const int& n, const int& k,
             const double& alpha, const double* a, const int& ia, const int& ja, const int* desca,
             const double* b, const int& ib, const int& jb, const int* descb, const double& beta,
             double* c, const int& ic, const int& jc, const int* descc);
void pdtrsm_(const char* side, const char* triangle, const char* op, const char* diagonal,
             const int& m, const int& n, const double& alpha, const double* a, const int& ia,
             const int& ja, const int* desca, double* b, const int& ib, const int& jb,
             const int* descb);
}
// NOLINTEND(readability-identifier-naming)

namespace inlay::bench {
namespace {

constexpr int one = 1;

struct Tuning {
    int rows;
    int cols;
    int block;
};

class BlacsGrid {
public:
    struct Matrix {
        Array<double> local;
        std::array<int, 9> descriptor;
    };

    BlacsGrid(const Engine& engine, Tuning tuning) : engine_(engine), tuning_(tuning) {
        context_ = Csys2blacs_handle(MPI_Comm_f2c(engine.ranks().mpi_handle()));
        Cblacs_gridinit(&context_, "Row", tuning.rows, tuning.cols);
    }
    BlacsGrid(const BlacsGrid&) = delete;
    BlacsGrid& operator=(const BlacsGrid&) = delete;
    ~BlacsGrid() { Cblacs_gridexit(context_); }

    /// Columns of HPL's [A | b], from `first_col` on.
    [[nodiscard]] Matrix random(Shape shape, Index first_col) const {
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
                {1, context_, narrow(shape.rows), narrow(shape.cols), tuning_.block, tuning_.block,
                 0, 0, local.value().ld()}};
    }

    [[nodiscard]] double time(const std::function<void()>& call) const {
        host_blas::set_threads(engine_.cpu_count());
        engine_.ranks().barrier();
        const double start = now();
        call();
        return engine_.ranks().max(now() - start);
    }

private:
    [[nodiscard]] IndexSet own(Index extent, Index processes, Index process) const {
        IndexSet indices;
        for (Index first = process * tuning_.block; first < extent;
             first += processes * tuning_.block) {
            indices.append({first, std::min(extent, first + tuning_.block)});
        }
        return indices;
    }

    const Engine& engine_;
    Tuning tuning_;
    int context_ = 0;
};

/// Finds the best grid at a middling block size, then the best block size on that grid.
Contender tuned(const Engine& engine, const char* name, double flops,
                const std::function<double(const BlacsGrid&)>& time) {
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

}  // namespace

std::vector<Contender> scalapack_peers(const Engine& engine, const Workload& load, char type) {
    const bool multiplies = load.routine == Routine::gemm;
    if (type != 'd' || (!multiplies && load.routine != Routine::trsm)) return {};
    return {tuned(
        engine, multiplies ? "pdgemm" : "pdtrsm", load.flops<double>(), [=](const BlacsGrid& grid) {
            const auto a = grid.random(load.shape_of_a(), 0);
            const auto b = grid.random(load.shape_of_b(), load.order);
            const int m = narrow(load.order);
            const int n = narrow(load.rhs);
            if (multiplies) {
                const auto c = grid.random(load.shape_of_b(), 0);
                return grid.time([&] {
                    pdgemm_("N", "N", m, n, m, 1, a.local.data(), 1, 1, a.descriptor.data(),
                            b.local.data(), 1, 1, b.descriptor.data(), 0, c.local.data(), 1, 1,
                            c.descriptor.data());
                });
            }
            codelets::Scale<double>{2 / double(m)}.cpu(a.local.block());
            return grid.time([&] {
                pdtrsm_("L", "L", "N", "U", m, n, 1, a.local.data(), 1, 1, a.descriptor.data(),
                        b.local.data(), 1, 1, b.descriptor.data());
            });
        })};
}

Contender scalapack_gesv(const Engine& engine, Index order) {
    return tuned(engine, "pdgesv", driver::hpl_flops(order), [order](const BlacsGrid& grid) {
        const auto a = grid.random({order, order}, 0);
        const auto b = grid.random({order, 1}, order);
        std::vector<int> pivots(order + a.descriptor[4]);
        const int n = narrow(order);
        int info = 0;
        const double seconds = grid.time([&] {
            pdgesv_(&n, &one, a.local.data(), &one, &one, a.descriptor.data(), pivots.data(),
                    b.local.data(), &one, &one, b.descriptor.data(), &info);
        });
        if (info != 0) fail(Fault::task, "pdgesv gave info = {}", info);
        return seconds;
    });
}

}  // namespace inlay::bench
