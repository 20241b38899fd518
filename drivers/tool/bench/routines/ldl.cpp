// The routines on one triangle of a random matrix, which is indefinite.

#include "drivers/tool/bench/benchmark.hpp"

namespace inlay::bench {
namespace {

enum class OnIndefinite { factor, solve, both, estimate };

template <class T, bool Hermitian>
class IndefiniteTrial : public Trial {
public:
    static constexpr const char* gpu_library = "cuSOLVER";
    static constexpr Index warm_up_order = 4096;

    IndefiniteTrial(const Runtime& runtime, const Workload& load, OnIndefinite routine)
        : Trial(runtime, load), routine_(routine) {}

    void restore() override {
        a_.refill();
        b_.refill();
        if (starts_factored()) factor_a();
    }
    std::optional<Future<>> start(int /*call*/) override {
        using namespace routines;
        if (routine_ == factor) factor_a();
        if (routine_ == solve) solve_for_b();
        if (routine_ == both) call(SolveIndefinite<T, Hermitian>{triangle_}, a_, b_).get();
        if (routine_ == estimate)
            found_ = call(ConditionOfIndefinite<T, Hermitian>{triangle_, pivots_}, a_).get();
        return {};
    }
    /// Of a solution by what the routine has left. An estimate must be near what that shows.
    double error() override {
        if (routine_ == factor || routine_ == estimate) solve_for_b();
        const auto x = b_.column(late_column());
        const auto b = b_.given_column(late_column());
        if (routine_ == estimate && runtime().rank() == 0) {
            const auto length = [](const auto& column) {
                return std::transform_reduce(column.begin(), column.end(), 0.0, std::plus(),
                                             [](auto entry) { return std::abs(entry); });
            };
            // The solution's growth is at most the inverse's norm, and about that over the order.
            const double share = found_.rcond * length(x) / length(b);
            return std::max(share, 0.1 / share / double(load().order));
        }
        const auto entry = [&](Index row, Index col) {
            return a_.given_mirrored(triangle_, Hermitian, row, col);
        };
        return error_of<T>(entry, x, b);
    }

    double time_on_host() override {
        const std::string kind = Hermitian && is_complex<T> ? "he" : "sy";
        const char triangle = letter_of(triangle_);
        const Index n = load().order;
        const Block<T> a = a_.block();
        const Block<T> b = b_.block();
        std::vector<int> rows(n);
        const auto lapacks_factor = [&] {
            fortran<T>(kind + "trf", triangle, n, a, rows.data(), WorkAndInfo{});
        };
        if (starts_factored()) lapacks_factor();
        std::vector<T> work(2 * n);
        std::vector<int> integers(n);  // a complex routine has its info there
        const Real<T> norm = 1;
        Real<T> rcond = 0;
        return seconds_of([&] {
            if (routine_ == factor) lapacks_factor();
            if (routine_ == solve)
                fortran<T>(kind + "trs", triangle, n, b.cols, a, rows.data(), b, Info{});
            if (routine_ == both)
                fortran<T>(kind + "sv", triangle, n, b.cols, a, rows.data(), b, WorkAndInfo{});
            if (routine_ == estimate) {
                fortran<T>(kind + "con", triangle, n, a, rows.data(), norm, &rcond, work.data(),
                           integers.data(), Info{});
            }
        });
    }

#ifdef INLAY_WITH_CUDA
    /// cuSOLVER has only the symmetric routines, and no estimate. Its solves stand for that.
    double time_on_gpu(Card& card, int /*call_count*/) override {
        Cusolver<T> solver(card);
        a_.refill();
        b_.refill();
        const double factoring = solver.sytrf(triangle_, a_.block());
        if (routine_ == factor) return factoring;
        const double solving = solver.sytrs(triangle_, a_.block(), b_.block());
        if (routine_ == estimate) return routines::solves_in_estimate * solving;
        return solving + (routine_ == both ? factoring : 0);
    }
#endif

private:
    using enum OnIndefinite;

    [[nodiscard]] bool starts_factored() const {
        return routine_ == solve || routine_ == estimate;
    }
    void factor_a() {
        call(routines::FactorIndefinite<T, Hermitian>{triangle_, pivots_}, a_).get();
    }
    void solve_for_b() {
        call(routines::SolveWithIndefinite<T, Hermitian>{triangle_, pivots_}, a_, b_).get();
    }

    OnIndefinite routine_;
    Triangle triangle_ = load().triangle;
    RandomMatrix<T> a_ = generate<T>(load().square(), uniform_within(1));
    RandomMatrix<T> b_ = generate<T>(load().columns(), uniform_within(2));
    std::vector<Index> pivots_ = std::vector<Index>(load().order);
    ConditionStatus found_;
};

template <OnIndefinite Which, template <class, bool> class Routine, bool Hermitian>
struct IndefiniteKind {
    template <Scalar T>
    struct Of : IndefiniteTrial<T, Hermitian> {
        Of(const Runtime& runtime, const Workload& load)
            : IndefiniteTrial<T, Hermitian>(runtime, load, Which) {}
        static double flops(const Workload& load) {
            return flops_on_system(Routine<T, Hermitian>{}, load);
        }
    };
    static Benchmark benchmark(const char* help) {
        const bool has_b = Routine<double, Hermitian>::operands.size() == 2;
        return benchmark_of<Of>(Routine<double, Hermitian>::name, help,
                                has_b ? Benchmark::Columns::one : Benchmark::Columns::always_one,
                                Benchmark::Choice::triangle);
    }
};

template <bool Hermitian>
using LdlFactorKind = IndefiniteKind<OnIndefinite::factor, routines::FactorIndefinite, Hermitian>;
template <bool Hermitian>
using LdlSolveKind = IndefiniteKind<OnIndefinite::solve, routines::SolveWithIndefinite, Hermitian>;
template <bool Hermitian>
using LdlSystemKind = IndefiniteKind<OnIndefinite::both, routines::SolveIndefinite, Hermitian>;
template <bool Hermitian>
using LdlEstimateKind =
    IndefiniteKind<OnIndefinite::estimate, routines::ConditionOfIndefinite, Hermitian>;

}  // namespace

Benchmark sytrf_benchmark() {
    return LdlFactorKind<false>::benchmark("The factorization of a symmetric indefinite matrix");
}

Benchmark hetrf_benchmark() {
    return LdlFactorKind<true>::benchmark("The factorization of a Hermitian indefinite matrix");
}

Benchmark sytrs_benchmark() {
    return LdlSolveKind<false>::benchmark("A solve with sytrf's factors");
}

Benchmark hetrs_benchmark() {
    return LdlSolveKind<true>::benchmark("A solve with hetrf's factors");
}

Benchmark sysv_benchmark() {
    return LdlSystemKind<false>::benchmark("sytrf and a solve");
}

Benchmark hesv_benchmark() {
    return LdlSystemKind<true>::benchmark("hetrf and a solve");
}

Benchmark sycon_benchmark() {
    return LdlEstimateKind<false>::benchmark("A condition number, from sytrf's factors");
}

Benchmark hecon_benchmark() {
    return LdlEstimateKind<true>::benchmark("A condition number, from hetrf's factors");
}

}  // namespace inlay::bench
