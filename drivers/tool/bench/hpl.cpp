#include "drivers/tool/bench/hpl.hpp"

#include "codelets/entrywise/hpl_generator.hpp"
#include "drivers/common/hpl_system.hpp"
#include "drivers/tool/bench/blacs_grid.hpp"
#include "drivers/tool/bench/card.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/machine/host_blas.hpp"

// NOLINTBEGIN(readability-identifier-naming): LAPACK and ScaLAPACK have no header
extern "C" {
void dgesv_(const int* n, const int* nrhs, double* a, const int* lda, int* pivots, double* b,
            const int* ldb, int* info);
}
// NOLINTEND(readability-identifier-naming)

namespace inlay::bench {
namespace {

#ifdef INLAY_WITH_CUDA
/// It is credited with the factorization alone, and does no solve.
Contender cusolver_getrf(const Engine& engine, Index order) {
    const auto run = [&engine, order] {
        Card card(engine);
        const auto time = [&](Index size) {
            const Array<double> a = card.random(size);
            return Cusolver<double>(card).getrf(a.block());
        };
        constexpr Index warm_up_order = 16384;
        time(std::min(order, warm_up_order));
        return Sample{time(order)};
    };
    const auto n = double(order);
    return {"cusolverDnXgetrf", 2.0 / 3 * n * n * n, run};
}

/// The ceiling for LU: a DGEMM large enough to reach the GPU's rate.
Contender cublas_ceiling(const Engine& engine) {
    Index order = 16384;
    while (4 * sizeof(double) * order * order > engine.least_gpu_memory()) order /= 2;
    constexpr int calls = 3;
    const auto run = [&engine, order] {
        Card card(engine);
        const Array<double> a = card.random(order);
        const Array<double> b = card.random(order);
        const Array<double> c = card.random(order);
        const auto multiply = [&] {
            cublas::gemm(card.stream(), -1.0, a.block(), b.block(), 1.0, c.block());
        };
        multiply();
        return Sample{Card::time([&] {
            for (int call = 0; call < calls; ++call) multiply();
        })};
    };
    const auto n = double(order);
    return {fmt::format("cuBLAS DGEMM {}", order), calls * 2 * n * n * n, run};
}
#endif

#ifdef INLAY_WITH_SCALAPACK
Contender scalapack_gesv(const Engine& engine, Index order) {
    return tuned(engine, "pdgesv", driver::hpl_flops(order), [order](const BlacsGrid& grid) {
        const auto a = grid.random({order, order}, 0);
        const auto b = grid.random({order, 1}, order);
        std::vector<int> pivots = a.room_for_pivots();
        return grid.timer()(
            [&] { fortran<double>("gesv", order, Index{1}, a, pivots.data(), b, Info{}); });
    });
}
#endif

}  // namespace

Contender hpl_solve(Engine& engine, const driver::Problem& problem,
                    const driver::Machine& machine) {
    if (const auto shortage = problem.shortage(machine)) {
        fail(Fault::out_of_memory, "N = {} does not fit: {}", problem.order, *shortage);
    }
    const auto run = [&engine, &machine, problem] {
        driver::warm_up(engine, problem, machine);
        driver::HplSystem system(engine, problem);
        const auto take_peak = [&] {
            double bytes = 0;
            for (int gpu = no_gpu; gpu < engine.gpu_count(); ++gpu)
                bytes += double(engine.pool(gpu).take_peak_used());
            return bytes;
        };
        take_peak();
        const driver::Solve solve = system.solve();
        const double matrix = solve.ranks[engine.ranks().rank()].share *
                              Shape{problem.order, problem.order}.entries() * sizeof(double);
        const double workspace = engine.ranks().max(matrix > 0 ? take_peak() / matrix - 1 : 0);
        return Sample{solve.seconds, system.check().scaled_residual, workspace,
                      solve.emulated_share.value_or(0)};
    };
    return {"Inlay", driver::hpl_flops(problem.order), run};
}

Index default_order(const driver::Setting& setting, const driver::Machine& machine) {
    const double gflops = driver::lay_out(0, setting, machine).arrangement.gflops(machine);
    return driver::largest_order(setting, machine, Index(std::cbrt(1.5e9 * gflops)));
}

std::vector<Contender> hpl_peers(const Engine& engine, const driver::Machine& machine,
                                 Index order) {
#ifdef INLAY_WITH_SCALAPACK
    const auto has_no_gpu = [](const auto& rank) { return rank.gpus.empty(); };
    if (machine.size() > 1 && std::ranges::all_of(machine, has_no_gpu))
        return {scalapack_gesv(engine, order)};
#endif
    if (machine.size() > 1) return {};
#ifdef INLAY_WITH_CUDA
    if (engine.gpu_count() > 0) return {cusolver_getrf(engine, order), cublas_ceiling(engine)};
#endif
    return {threaded_gesv(engine, order)};
}

Contender threaded_gesv(const Engine& engine, Index order) {
    const int threads = engine.cpu_count();
    const auto run = [threads, order] {
        const Array<double> system({order, order + 1});
        // The generator goes along rows, which would touch a page for each entry.
        for (Index col = 0; col <= order; ++col) {
            codelets::GenerateHpl<double>{Range{0, order}, col, order}.cpu(
                system.block().sub(0, col, order, 1));
        }
        std::vector<int> pivots(order);
        const int n = narrow(order);
        const int ld = system.ld();
        const int one = 1;
        int info = 0;
        host_blas::set_threads(threads);
        const double start = now();
        dgesv_(&n, &one, system.data(), &ld, pivots.data(), &system.block()(0, order), &ld, &info);
        const double seconds = now() - start;
        if (info != 0) fail(Fault::task, "dgesv gave info = {}", info);
        return Sample{seconds};
    };
    return {fmt::format("dgesv, {} threads", threads), driver::hpl_flops(order), run};
}

}  // namespace inlay::bench
