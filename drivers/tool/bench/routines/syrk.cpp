#include "drivers/tool/bench/benchmark.hpp"

namespace inlay::bench {
namespace {

/// With `Two`, it is syr2k or her2k, and has a B.
template <class T, bool Hermitian, bool Two>
class RankUpdateTrial : public Trial {
public:
    static constexpr routines::RankUpdate<T, Hermitian> of_one{.beta = 0};
    static constexpr routines::TwoRankUpdate<T, Hermitian> of_two{.beta = 0};
    static double flops(const Workload& load) {
        return (Two ? 2 : 1) * of_one.flops(load.columns(), load.square());
    }

    RankUpdateTrial(const Runtime& runtime, const Workload& load) : Trial(runtime, load) {}

    std::optional<Future<>> start(int /*call*/) override {
        return Two ? call(of_two, a_, b_, c_) : call(of_one, a_, c_);
    }
    double error() override {
        const Index unit = load().distribution ? load().distribution->col_block : 1;
        const double first = error_in_column(0);
        return join_norms(codelets::VectorNorm::max, first,
                          error_in_column(load().order * 3 / 4 / unit * unit));
    }

    double time_on_host() override {
        return time_fortran(load(), a_.block(), b_.block(), c_.block(), seconds_of);
    }
    static double time_on_grid(const Workload& load, const BlacsGrid& grid) {
        return time_fortran(load, grid.random(load.columns(), 0),
                            grid.random({load.order, Two ? load.rhs : 0}, load.rhs),
                            grid.random(load.square(), 0), grid.timer());
    }

#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        const auto twice = [&](auto peer, auto beta) {
            card.blas(peer, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, load().order, load().rhs, T(1),
                      a_.block(), b_.block(), beta, c_.block());
        };
        return Card::time([&] {
            if constexpr (!Two) {
                of_one.update().cuda(card.stream(), a_.block(), c_.block());  // one call of cuBLAS
            } else if constexpr (Hermitian) {
                twice(form_for<T>(cublasSsyr2k, cublasDsyr2k, cublasCher2k, cublasZher2k),
                      Real<T>(0));
            } else {
                twice(form_for<T>(cublasSsyr2k, cublasDsyr2k, cublasCsyr2k, cublasZsyr2k), T(0));
            }
        });
    }
#endif

private:
    static double time_fortran(const Workload& load, const auto& a, const auto& b, const auto& c,
                               const Timer& time) {
        const std::string family = Hermitian && is_complex<T> ? "her" : "syr";
        return time([&] {
            Two ? fortran<T>(family + "2k", 'L', 'N', load.order, load.rhs, T(1), a, b, T(0), c)
                : fortran<T>(family + "k", 'L', 'N', load.order, load.rhs, T(1), a, T(0), c);
        });
    }

    /// A B^T + B A^T is [A B] [B A]^T.
    double error_in_column(Index col) {
        const Index depth = load().rhs;
        const auto left = [&](Index row, Index k) {
            return k < depth ? a_.given(row, k) : b_.given(row, k - depth);
        };
        std::vector<Wide<T>> right((Two ? 2 : 1) * depth);
        for (Index k = 0; k < std::ssize(right); ++k) {
            const Wide<T> entry = left(col, (k + depth) % std::ssize(right));
            right[k] = Hermitian ? conjugate(entry) : entry;
        }
        const std::vector<Wide<T>> column = c_.column(col);
        return error_of<T>([&](Index i, Index k) { return left(col + i, k); }, right,
                           {column.begin() + col, column.end()});
    }

    RandomMatrix<T> a_ = generate<T>(load().columns(), uniform_within(1));
    RandomMatrix<T> b_ = generate<T>({load().order, Two ? load().rhs : 0}, uniform_within(2));
    RandomMatrix<T> c_ = generate<T>(load().square(), Random::uniform(3));
};

template <bool Hermitian, bool Two>
struct RankUpdateKind {
    template <Scalar T>
    using Of = RankUpdateTrial<T, Hermitian, Two>;
};

}  // namespace

Benchmark syrk_benchmark() {
    return benchmark_of<RankUpdateKind<false, false>::Of>(
        "syrk", "A triangle of A A^T, where A has --rhs columns");
}

Benchmark herk_benchmark() {
    return benchmark_of<RankUpdateKind<true, false>::Of>("herk", "The same for A A^H");
}

Benchmark syr2k_benchmark() {
    return benchmark_of<RankUpdateKind<false, true>::Of>("syr2k", "The same for A B^T + B A^T");
}

Benchmark her2k_benchmark() {
    return benchmark_of<RankUpdateKind<true, true>::Of>("her2k", "The same for A B^H + B A^H");
}

}  // namespace inlay::bench
