#include "codelets/hpl_generator.hpp"
#include "drivers/common/hpl_system.hpp"
#include "drivers/tool/array.hpp"
#include "drivers/tool/peers.hpp"
#include "runtime/clock.hpp"
#include "runtime/host_blas.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void dgesv_(const int* n, const int* nrhs, double* a, const int* lda, int* pivots,
                       double* b, const int* ldb, int* info);

namespace inlay::bench {

Contender threaded_gesv(const Engine& engine, Index order) {
    const int threads = engine.cpu_count();
    const auto run = [threads, order] {
        const Array<double> system({order, order + 1});
        codelets::GenerateHpl<double>{Range{0, order}, 0, order}.cpu(system.block());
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
