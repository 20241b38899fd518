#include "codelets/hpl_generator.hpp"
#include "codelets/vendor/blas.hpp"
#include "drivers/common/array.hpp"
#include "drivers/common/hpl_system.hpp"
#include "drivers/tool/peers.hpp"
#include "runtime/clock.hpp"
#include "runtime/host_blas.hpp"

template <class T>
using Getrf = void(const int& m, const int& n, T* a, const int& lda, int* pivots, int& info);
template <class T>
using Getrs = void(const char& op, const int& n, const int& nrhs, const T* a, const int& lda,
                   const int* pivots, T* b, const int& ldb, int& info, std::size_t op_length);

// NOLINTBEGIN(readability-identifier-naming): LAPACK has no header
extern "C" {
void dgesv_(const int* n, const int* nrhs, double* a, const int* lda, int* pivots, double* b,
            const int* ldb, int* info);
Getrf<float> sgetrf_;
Getrf<double> dgetrf_;
Getrf<std::complex<float>> cgetrf_;
Getrf<std::complex<double>> zgetrf_;
Getrs<float> sgetrs_;
Getrs<double> dgetrs_;
Getrs<std::complex<float>> cgetrs_;
Getrs<std::complex<double>> zgetrs_;
}
// NOLINTEND(readability-identifier-naming)

namespace inlay::bench {
namespace {

template <class T>
double time_on_host(const Runtime& runtime, const Workload& load) {
    const Operands<T> operands(runtime, load);
    const Block<T> a = operands.a.block();
    const Block<T> b = operands.b.block();
    const int n = narrow(load.order);
    std::vector<int> pivots(n);
    int info = 0;
    const auto factor = [&] {
        blas::form_for<T>(sgetrf_, dgetrf_, cgetrf_, zgetrf_)(n, n, a.data, narrow(a.ld),
                                                              pivots.data(), info);
    };
    host_blas::set_threads(runtime.cpu_count());
    if (load.routine == Routine::getrs) factor();
    double seconds = 0;
    for (int call = 0; call < load.calls(); ++call) {
        if (call > 0) fill_random(runtime, operands.b.matrix(), Workload::entries_of_b());
        const double start = now();
        if (load.routine == Routine::gemm) blas::gemm(T(1), a, b, T(0), operands.c[0].block());
        if (load.routine == Routine::trsm) blas::trsm(Triangle::lower, Diagonal::unit, a, b);
        if (load.routine == Routine::getrf) factor();
        if (load.routine == Routine::getrs)
            blas::form_for<T>(sgetrs_, dgetrs_, cgetrs_, zgetrs_)('N', n, narrow(b.cols), a.data,
                                                                  narrow(a.ld), pivots.data(),
                                                                  b.data, narrow(b.ld), info, 1);
        for (Index col = 0; load.batched() && col < load.rhs; col += n) {
            blas::gemm(T(1), a.sub(0, col, n, n), b.sub(0, col, n, n), T(0),
                       operands.c[0].block().sub(0, col, n, n));
        }
        seconds += now() - start;
    }
    if (info != 0) fail(Fault::task, "LAPACK gave info = {}", info);
    return seconds;
}

}  // namespace

std::vector<Contender> host_peers(const Runtime& runtime, const Workload& load, char type) {
    return with_type(type, [&]<class T>(T /*type*/) {
        std::vector<Contender> peers;
        if constexpr (Scalar<T>) {
            peers.push_back(
                contender<T>(fmt::format("BLAS and LAPACK, {} threads", runtime.cpu_count()),
                             runtime, load, [&runtime](const Workload& sized) {
                                 return Sample{time_on_host<T>(runtime, sized)};
                             }));
        }
        return peers;
    });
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
