#include "codelets/vendor/blas.hpp"
#include "drivers/tool/bench/benchmark.hpp"

namespace inlay::bench {
namespace {

/// Each operand's square items stand side by side.
template <class T>
class BatchedTrial : public Trial {
public:
    static int calls(const Workload& load) { return load.on_gpu ? 100 : 1; }
    static double flops(const Workload& load) {
        return routines::Gemm<T>{}.flops(load.square(), load.columns(), load.columns());
    }

    BatchedTrial(const Runtime& runtime, const Workload& load) : Trial(runtime, load) {
        for (int output = 0; output < (load.queued ? 2 : 1); ++output)
            outputs_.push_back(generate<T>(load.columns(), Random::uniform(3)));
    }

    std::optional<Future<>> start(int call) override {
        const auto items = [&](const RandomMatrix<T>& all) {
            return batch(all.matrix().sub({0, n_}, {0, n_}), load().rhs / n_, n_ * n_);
        };
        return async::gemm(runtime(), 1, items(a_), items(b_), 0, items(output(call)));
    }
    double error() override {
        const Index col = late_column();
        return error_of<T>([&](Index row, Index k) { return a_.given(row, col / n_ * n_ + k); },
                           b_.given_column(col), output(0).column(col));
    }

    double time_on_host() override {
        return seconds_of([&] {
            if constexpr (Scalar<T>) {
                for (Index col = 0; col < load().rhs; col += n_)
                    blas::gemm(T(1), item(a_, col), item(b_, col), T(0), item(output(0), col));
            }
        });
    }
#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int call_count) override {
        const auto multiply = [&](int call) {
            cublas::GemmCall<T, T>({1, 0}, item(a_, 0), item(b_, 0), item(output(call), 0))
                .strided(card.stream(), load().rhs / n_, n_ * n_, n_ * n_, n_ * n_);
        };
        multiply(0);  // a new handle sets itself up in its first call
        return Card::time([&] {
            for (int call = 0; call < call_count; ++call) {
                multiply(call);
                if (!load().queued) gpu::check(cudaStreamSynchronize(nullptr), "a peer's run");
            }
        });
    }
#endif

private:
    /// Queued products alternate between two.
    [[nodiscard]] const RandomMatrix<T>& output(int call) const {
        return outputs_[call % outputs_.size()];
    }
    [[nodiscard]] Block<T> item(const RandomMatrix<T>& all, Index col) const {
        return all.block().sub(0, col, n_, n_);
    }

    Index n_ = load().order;
    RandomMatrix<T> a_ = generate<T>(load().columns(), uniform_within(1));
    RandomMatrix<T> b_ = generate<T>(load().columns(), uniform_within(2));
    std::vector<RandomMatrix<T>> outputs_;
};

}  // namespace

Benchmark batched_benchmark() {
    return benchmark_of<BatchedTrial>("batched", "A routine on a strided batch",
                                      Benchmark::Columns::of_batch);
}

}  // namespace inlay::bench
