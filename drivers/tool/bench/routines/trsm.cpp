#include "codelets/entrywise/scale.hpp"
#include "codelets/vendor/blas.hpp"
#include "drivers/tool/bench/benchmark.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void pdtrsm_(const char* side, const char* triangle, const char* op,
                        const char* diagonal, const int& m, const int& n, const double& alpha,
                        INLAY_SUB_MATRIX, INLAY_SUB_MATRIX);

namespace inlay::bench {
namespace {

template <Scalar T>
class TrsmTrial : public Trial {
public:
    static constexpr routines::Trsm<T> routine{Side::left, Triangle::lower, Diagonal::unit};
    static double flops(const Workload& load) {
        return routine.flops(load.square(), load.columns());
    }

    TrsmTrial(const Runtime& runtime, const Workload& load) : Trial(runtime, load) {}

    std::optional<Future<>> start(int /*call*/) override { return call(routine, a_, b_); }
    void restore() override { b_.refill(); }
    double error() override {
        const auto unit_lower = [&](Index row, Index col) {
            return col < row ? a_.given(row, col) : Wide<T>(col == row ? 1 : 0);
        };
        return error_of<T>(unit_lower, b_.column(late_column()), b_.given_column(late_column()));
    }

    double time_on_host() override {
        return seconds_of(
            [&] { blas::trsm(routine.triangle, routine.diagonal, a_.block(), b_.block()); });
    }

    static constexpr const char* grid_peer = "pdtrsm";
    static double time_on_grid(const Workload& load, const BlacsGrid& grid) {
        const auto a = grid.random(load.square(), 0);
        const auto b = grid.random(load.columns(), load.order);
        codelets::Scale<double>{2 / double(load.order)}.cpu(a.local.block());
        return grid.time([&] {
            pdtrsm_("L", "L", "N", "U", narrow(load.order), narrow(load.rhs), 1, INLAY_ALL_OF(a),
                    INLAY_ALL_OF(b));
        });
    }

#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        const Block<T> a = a_.block();
        const Block<T> b = b_.block();
        const auto one = cublas::scalar(T(1));
        return Card::time_again([&] {
            gpu::check(form_for<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm)(
                           card.stream().cublas(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER,
                           CUBLAS_OP_N, CUBLAS_DIAG_UNIT, narrow(b.rows), narrow(b.cols), &one,
                           cublas::entries(a), narrow(a.ld), cublas::entries(b), narrow(b.ld)),
                       "cuBLAS TRSM");
        });
    }
#endif

private:
    // Beside a unit diagonal, the entries must be small for B to stay finite.
    RandomMatrix<T> a_ = generate<T>(load().square(), uniform_within(1, 1 / double(load().order)));
    RandomMatrix<T> b_ = generate<T>(load().columns(), uniform_within(2));
};

}  // namespace

Benchmark trsm_benchmark() {
    return benchmark_of<TrsmTrial>("trsm", "A triangular solve");
}

}  // namespace inlay::bench
