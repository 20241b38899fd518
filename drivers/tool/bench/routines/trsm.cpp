#include "codelets/entrywise/scale.hpp"
#include "drivers/tool/bench/benchmark.hpp"

namespace inlay::bench {
namespace {

template <class T, bool Solves>
class TriangularTrial : public Trial {
public:
    static constexpr routines::Triangular<T, Solves> routine{Side::left, Triangle::lower,
                                                             Diagonal::unit};
    static double flops(const Workload& load) {
        return routine.flops(load.square(), load.columns());
    }

    TriangularTrial(const Runtime& runtime, const Workload& load) : Trial(runtime, load) {}

    std::optional<Future<>> start(int /*call*/) override { return call(routine, a_, b_); }
    void restore() override { b_.refill(); }
    double error() override {
        const auto unit_lower = [&](Index row, Index col) {
            return col < row ? a_.given(row, col) : Wide<T>(col == row ? 1 : 0);
        };
        const auto found = b_.column(late_column());
        const auto given = b_.given_column(late_column());
        return Solves ? error_of<T>(unit_lower, found, given)
                      : error_of<T>(unit_lower, given, found);
    }

    double time_on_host() override {
        return time_fortran(load(), a_.block(), b_.block(), seconds_of);
    }
    static double time_on_grid(const Workload& load, const BlacsGrid& grid) {
        const auto a = grid.random(load.square(), 0);
        codelets::Scale<double>{2 / double(load.order)}.cpu(a.local.block());
        return time_fortran(load, a, grid.random(load.columns(), load.order), grid.timer());
    }

#ifdef INLAY_WITH_CUDA
    /// cuBLAS's TRMM is faster with a result apart from B, so it gets one.
    double time_on_gpu(Card& card, int /*call_count*/) override {
        restore();
        if (Solves)
            return Card::time(
                [&] { card.trsm(routine.triangle, routine.diagonal, a_.block(), b_.block()); });
        const Array<T> product = card.array<T>(load().columns());
        return Card::time([&] {
            card.blas(form_for<T>(cublasStrmm, cublasDtrmm, cublasCtrmm, cublasZtrmm),
                      CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT,
                      load().order, load().rhs, T(1), a_.block(), b_.block(), product.block());
        });
    }
#endif

private:
    static double time_fortran(const Workload& load, const auto& a, const auto& b,
                               const Timer& time) {
        return time([&] {
            fortran<T>(routine.name, 'L', 'L', 'N', 'U', load.order, load.rhs, T(1), a, b);
        });
    }

    // Beside a unit diagonal, the entries must be small for B to stay finite.
    RandomMatrix<T> a_ = generate<T>(load().square(), uniform_within(1, 1 / double(load().order)));
    RandomMatrix<T> b_ = generate<T>(load().columns(), uniform_within(2));
};

template <Scalar T>
using TrsmTrial = TriangularTrial<T, true>;
template <Scalar T>
using TrmmTrial = TriangularTrial<T, false>;

template <Scalar T>
class TrtrsTrial : public Trial {
public:
    static constexpr routines::Trtrs<T> routine{Triangle::lower};
    static double flops(const Workload& load) { return flops_on_system(routine, load); }

    TrtrsTrial(const Runtime& runtime, const Workload& load) : Trial(runtime, load) {}

    std::optional<Future<>> start(int /*call*/) override {
        call(routine, a_, b_).get();
        return {};
    }
    void restore() override { b_.refill(); }
    double error() override {
        const auto lower = [&](Index row, Index col) {
            return col <= row ? a_.given(row, col) : Wide<T>(0);
        };
        return error_of<T>(lower, b_.column(late_column()), b_.given_column(late_column()));
    }

    double time_on_host() override {
        return seconds_of([&] {
            fortran<T>("trtrs", 'L', 'N', 'N', load().order, load().rhs, a_.block(), b_.block(),
                       Info{});
        });
    }
#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        restore();
        return Card::time(
            [&] { card.trsm(routine.triangle, routine.diagonal, a_.block(), b_.block()); });
    }
#endif

private:
    RandomMatrix<T> a_ =
        generate<T>(load().square(), uniform_within(1, 1 / double(load().order)), 1);
    RandomMatrix<T> b_ = generate<T>(load().columns(), uniform_within(2));
};

}  // namespace

Benchmark trsm_benchmark() {
    return benchmark_of<TrsmTrial>("trsm", "A triangular solve");
}

Benchmark trtrs_benchmark() {
    return benchmark_of<TrtrsTrial>("trtrs", "A triangular solve that looks for a zero first");
}

Benchmark trmm_benchmark() {
    return benchmark_of<TrmmTrial>("trmm", "A product with a triangle");
}

}  // namespace inlay::bench
