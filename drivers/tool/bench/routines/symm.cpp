#include "drivers/tool/bench/benchmark.hpp"

namespace inlay::bench {
namespace {

template <class T, bool Hermitian>
class MirroredTrial : public Trial {
public:
    static constexpr routines::MirroredProduct<T, Hermitian> routine{.beta = 0};
    static double flops(const Workload& load) {
        return routine.flops(load.square(), load.columns(), load.columns());
    }

    MirroredTrial(const Runtime& runtime, const Workload& load) : Trial(runtime, load) {}

    std::optional<Future<>> start(int /*call*/) override { return call(routine, a_, b_, c_); }
    double error() override {
        return error_of<T>(
            std::bind_front(&RandomMatrix<T>::given_mirrored, &a_, routine.triangle, Hermitian),
            b_.given_column(late_column()), c_.column(late_column()));
    }

    double time_on_host() override {
        return time_fortran(load(), a_.block(), b_.block(), c_.block(), seconds_of);
    }
    static double time_on_grid(const Workload& load, const BlacsGrid& grid) {
        return time_fortran(load, grid.random(load.square(), 0), grid.random(load.columns(), 0),
                            grid.random(load.columns(), 0), grid.timer());
    }

#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        const auto peer = Hermitian
                              ? form_for<T>(cublasSsymm, cublasDsymm, cublasChemm, cublasZhemm)
                              : form_for<T>(cublasSsymm, cublasDsymm, cublasCsymm, cublasZsymm);
        return Card::time([&] {
            card.blas(peer, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, load().order, load().rhs,
                      T(1), a_.block(), b_.block(), T(0), c_.block());
        });
    }
#endif

private:
    static double time_fortran(const Workload& load, const auto& a, const auto& b, const auto& c,
                               const Timer& time) {
        return time([&] {
            fortran<T>(Hermitian && is_complex<T> ? "hemm" : "symm", 'L', 'L', load.order, load.rhs,
                       T(1), a, b, T(0), c);
        });
    }

    RandomMatrix<T> a_ = generate<T>(load().square(), uniform_within(1));
    RandomMatrix<T> b_ = generate<T>(load().columns(), uniform_within(2));
    RandomMatrix<T> c_ = generate<T>(load().columns(), uniform_within(3));
};

template <Scalar T>
using SymmTrial = MirroredTrial<T, false>;
template <Scalar T>
using HemmTrial = MirroredTrial<T, true>;

}  // namespace

Benchmark symm_benchmark() {
    return benchmark_of<SymmTrial>("symm", "A B, from one triangle of a symmetric A");
}

Benchmark hemm_benchmark() {
    return benchmark_of<HemmTrial>("hemm", "The same for a Hermitian A");
}

}  // namespace inlay::bench
