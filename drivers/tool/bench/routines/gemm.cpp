#include "codelets/vendor/blas.hpp"
#include "drivers/tool/bench/benchmark.hpp"

#ifdef INLAY_WITH_CUDA
#include <cublasXt.h>
#endif

namespace inlay::bench {
namespace {

template <class T>
class GemmTrial : public Trial {
public:
    static constexpr routines::Gemm<T> routine{.beta = 0};
    static Shape result_of(const Workload& load) { return {load.oblong().rows, load.rhs}; }
    static double flops(const Workload& load) {
        return routine.flops(load.oblong(), load.columns(), result_of(load));
    }

    GemmTrial(const Runtime& runtime, const Workload& load) : Trial(runtime, load) {}

    std::optional<Future<>> start(int /*call*/) override { return call(routine, a_, b_, c_); }
    double error() override {
        return error_of(a_, b_.given_column(late_column()), c_.column(late_column()));
    }

    double time_on_host() override {
        return seconds_of([&] {
            if constexpr (Scalar<T>) blas::gemm(T(1), a_.block(), b_.block(), T(0), c_.block());
        });
    }

    static double time_on_grid(const Workload& load, const BlacsGrid& grid) {
        const auto a = grid.random(load.oblong(), 0);
        const auto b = grid.random(load.columns(), load.order);
        const auto c = grid.random(result_of(load), 0);
        return grid.timer()([&] {
            fortran<T>("gemm", 'N', 'N', load.oblong().rows, load.rhs, load.order, T(1), a, b, T(0),
                       c);
        });
    }

#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        const cublas::GemmCall<T, T> product({1, 0}, a_.block(), b_.block(), c_.block());
        return Card::time([&] { product.once(card.stream()); });
    }

    /// NVIDIA's product of matrices that are on the host.
    double time_cublas_xt() {
        const Engine& engine = runtime().session()->engine;
        const Card card(engine);
        cublasXtHandle_t handle = nullptr;
        gpu::check(cublasXtCreate(&handle), "cublasXt");
        const gpu::Owned<cublasXtHandle_t, cublasXtDestroy> owner(handle);
        int device = engine.resources().gpus.front().device.id;
        gpu::check(cublasXtDeviceSelect(handle, 1, &device), "cublasXt");
        constexpr int block = 8192;  // with its default of 1024, the bus sets the time
        gpu::check(cublasXtSetBlockDim(handle, block), "cublasXt");
        const Block<T> a = a_.block();
        const Block<T> b = b_.block();
        const Block<T> c = c_.block();
        return Card::time([&] {
            gpu::check(cublasXtDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, c.rows, c.cols, a.cols,
                                     &routine.alpha, a.data, a.ld, b.data, b.ld, &routine.beta,
                                     c.data, c.ld),
                       "cublasXt");
        });
    }
#endif

private:
    RandomMatrix<T> a_ = generate<T>(load().oblong(), uniform_within(1));
    RandomMatrix<T> b_ = generate<T>(load().columns(), uniform_within(2));
    RandomMatrix<T> c_ = generate<T>(result_of(load()), Random::uniform(3));
};

}  // namespace

Benchmark gemm_benchmark() {
    Benchmark benchmark = benchmark_of<GemmTrial>("gemm", "C = A B", Benchmark::Columns::as_rows,
                                                  Benchmark::Choice::rows);
#ifdef INLAY_WITH_CUDA
    benchmark.peers = [usual = benchmark.peers](const Runtime& runtime, const Workload& load) {
        std::vector<Contender> peers = usual(runtime, load);
        if (runtime.gpu_count() == 0 || load.distribution || load.on_gpu || load.type != 'd')
            return peers;
        peers.push_back(
            trials_of<GemmTrial>(runtime, load).contender("cublasXt", [&runtime](auto sized) {
                return Sample{GemmTrial<double>(runtime, sized).time_cublas_xt()};
            }));
        return peers;
    };
#endif
    return benchmark;
}

}  // namespace inlay::bench
