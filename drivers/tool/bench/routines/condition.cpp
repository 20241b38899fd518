// The estimates of a condition number, for a matrix whose diagonal dominates.

#include "drivers/tool/bench/benchmark.hpp"

namespace inlay::bench {
namespace {

enum class Estimate { gecon, pocon, trcon };

/// cuSOLVER has none, so on a GPU the peer is the triangular solves that LAPACK's would make.
template <class T>
class EstimateTrial : public Trial {
public:
    EstimateTrial(const Runtime& runtime, const Workload& load, Estimate routine)
        : Trial(runtime, load), routine_(routine) {
        if (routine == gecon) call(routines::Getrf<T>{pivots_}, a_).get();
        if (routine == pocon) call(routines::Potrf<T>{triangle_}, a_).get();
    }

    std::optional<Future<>> start(int /*call*/) override {
        found_ = routine_ == gecon   ? call(routines::Gecon<T>{Norm::one, norm_}, a_).get()
                 : routine_ == pocon ? call(routines::Pocon<T>{triangle_, norm_}, a_).get()
                                     : call(routines::Trcon<T>{Norm::one, triangle_}, a_).get();
        return {};
    }
    /// A is so near a multiple of the identity that its condition number is near 1.
    double error() override { return std::abs(found_.rcond - 1) / (10 * off_diagonal); }

    double time_on_host() override {
        const Index n = load().order;
        const char triangle = letter_of(triangle_);
        const auto norm = Real<T>(norm_);
        Real<T> rcond = 0;
        std::vector<T> work(4 * n);
        std::vector<T> more(2 * n);
        const auto estimate = [&](const char* name, const auto&... first) {
            fortran<T>(name, first..., &rcond, work.data(), more.data(), Info{});
        };
        return seconds_of([&] {
            if (routine_ == gecon) estimate("gecon", '1', n, a_.block(), norm);
            if (routine_ == pocon) estimate("pocon", triangle, n, a_.block(), norm);
            if (routine_ == trcon) estimate("trcon", '1', triangle, 'N', n, a_.block());
        });
    }

#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        const RandomMatrix<T> x = generate<T>({load().order, 1}, uniform_within(2));
        const int solves = routines::solves_in_estimate * (routine_ == trcon ? 1 : 2);
        return Card::time([&] {
            for (int solve = 0; solve < solves; ++solve)
                card.trsm(triangle_, Diagonal::non_unit, a_.block(), x.block());
        });
    }
#endif

private:
    using enum Estimate;
    static constexpr double off_diagonal = 1e-3;  // of a row, over its diagonal

    Estimate routine_;
    Triangle triangle_ = load().triangle;
    /// Both parts of a complex diagonal are 1, and a Hermitian matrix has only the real one.
    double norm_ = is_complex<T> && routine_ == gecon ? std::sqrt(2.0) : 1;
    RandomMatrix<T> a_ =
        generate<T>(load().square(), uniform_within(1, off_diagonal / double(load().order)), 1.0);
    std::vector<Index> pivots_ = std::vector<Index>(load().order);
    ConditionStatus found_;
};

template <Estimate Which, template <class> class Routine>
struct EstimateKind {
    template <Scalar T>
    struct Of : EstimateTrial<T> {
        Of(const Runtime& runtime, const Workload& load) : EstimateTrial<T>(runtime, load, Which) {}
        static double flops(const Workload& load) { return flops_on_system(Routine<T>{}, load); }
    };
    static Benchmark benchmark(const char* help) {
        return benchmark_of<Of>(
            Routine<double>::name, help, Benchmark::Columns::always_one,
            Which == Estimate::gecon ? Benchmark::Choice::none : Benchmark::Choice::triangle);
    }
};

}  // namespace

Benchmark gecon_benchmark() {
    return EstimateKind<Estimate::gecon, routines::Gecon>::benchmark(
        "A condition number, from LU's factors");
}

Benchmark pocon_benchmark() {
    return EstimateKind<Estimate::pocon, routines::Pocon>::benchmark(
        "A condition number, from Cholesky's factor");
}

Benchmark trcon_benchmark() {
    return EstimateKind<Estimate::trcon, routines::Trcon>::benchmark(
        "A triangle's condition number");
}

}  // namespace inlay::bench
