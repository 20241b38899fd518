#include "drivers/tool/bench/benchmark.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void pdsyrk_(const char* triangle, const char* op, const int& n, const int& k,
                        const double& alpha, INLAY_SUB_MATRIX, const double& beta,
                        INLAY_SUB_MATRIX);

namespace inlay::bench {
namespace {

/// The codelet's bodies are each one call of the peer.
template <class T, bool Hermitian>
class RankUpdateTrial : public Trial {
public:
    static constexpr routines::RankUpdate<T, Hermitian> routine{.beta = 0};
    static double flops(const Workload& load) {
        return routine.flops(load.columns(), load.square());
    }

    RankUpdateTrial(const Runtime& runtime, const Workload& load) : Trial(runtime, load) {}

    std::optional<Future<>> start(int /*call*/) override { return call(routine, a_, c_); }
    double error() override {
        const Index unit = load().spread ? load().spread->col_block : 1;
        const double first = error_in_column(0);
        return join_norms(codelets::VectorNorm::max, first,
                          error_in_column(load().order * 3 / 4 / unit * unit));
    }

    double time_on_host() override {
        return seconds_of([&] { routine.update().cpu(a_.block(), c_.block()); });
    }

    static constexpr const char* grid_peer = "pdsyrk";
    static double time_on_grid(const Workload& load, const BlacsGrid& grid) {
        const auto a = grid.random(load.columns(), 0);
        const auto c = grid.random(load.square(), 0);
        return grid.time([&] {
            pdsyrk_("L", "N", narrow(load.order), narrow(load.rhs), 1, INLAY_ALL_OF(a), 0,
                    INLAY_ALL_OF(c));
        });
    }

#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        return Card::time_again(
            [&] { routine.update().cuda(card.stream(), a_.block(), c_.block()); });
    }
#endif

private:
    double error_in_column(Index col) {
        std::vector<Wide<T>> row(load().rhs);
        for (Index k = 0; k < load().rhs; ++k)
            row[k] = Hermitian ? conjugate(a_.given(col, k)) : a_.given(col, k);
        const std::vector<Wide<T>> column = c_.column(col);
        return error_of<T>([&](Index i, Index k) { return a_.given(col + i, k); }, row,
                           {column.begin() + col, column.end()});
    }

    RandomMatrix<T> a_ = generate<T>(load().columns(), uniform_within(1));
    RandomMatrix<T> c_ = generate<T>(load().square(), Random::uniform(3));
};

template <Scalar T>
using SyrkTrial = RankUpdateTrial<T, false>;
template <Scalar T>
using HerkTrial = RankUpdateTrial<T, true>;

}  // namespace

Benchmark syrk_benchmark() {
    return benchmark_of<SyrkTrial>("syrk", "A triangle of A A^T, where A has --rhs columns");
}

Benchmark herk_benchmark() {
    return benchmark_of<HerkTrial>("herk", "The same for A A^H");
}

}  // namespace inlay::bench
