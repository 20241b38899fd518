#include "drivers/tool/bench/benchmark.hpp"

template <class T>
using LapackGetrf = void(const int& m, const int& n, T* a, const int& lda, int* pivots, int& info);
template <class T>
using LapackGetrs = void(const char& op, const int& n, const int& nrhs, const T* a, const int& lda,
                         const int* pivots, T* b, const int& ldb, int& info, std::size_t op_length);

// NOLINTBEGIN(readability-identifier-naming): LAPACK has no header
extern "C" {
LapackGetrf<float> sgetrf_;
LapackGetrf<double> dgetrf_;
LapackGetrf<std::complex<float>> cgetrf_;
LapackGetrf<std::complex<double>> zgetrf_;
LapackGetrs<float> sgetrs_;
LapackGetrs<double> dgetrs_;
LapackGetrs<std::complex<float>> cgetrs_;
LapackGetrs<std::complex<double>> zgetrs_;
}
// NOLINTEND(readability-identifier-naming)

namespace inlay::bench {
namespace {

/// A system, whose solution is checked.
template <class T>
class SystemTrial : public Trial {
public:
    static constexpr const char* gpu_library = "cuSOLVER";

    SystemTrial(const Runtime& runtime, const Workload& load) : Trial(runtime, load) {}

    void warm_up() override {}
    double error() override {
        return error_of(a, b.column(late_column()), b.given_column(late_column()));
    }

protected:
    double time_factoring_on_host() {
        const Block<T> matrix = a.block();
        const int n = narrow(matrix.rows);
        int info = 0;
        const double seconds = seconds_of([&] {
            form_for<T>(sgetrf_, dgetrf_, cgetrf_, zgetrf_)(n, n, matrix.data, narrow(matrix.ld),
                                                            peers_pivots_.data(), info);
        });
        if (info != 0) fail(Fault::task, "LAPACK gave info = {}", info);
        return seconds;
    }
    double time_solving_on_host() {
        const Block<T> factors = a.block();
        const Block<T> rhs = b.block();
        int info = 0;
        return seconds_of([&] {
            form_for<T>(sgetrs_, dgetrs_, cgetrs_, zgetrs_)(
                'N', narrow(rhs.rows), narrow(rhs.cols), factors.data, narrow(factors.ld),
                peers_pivots_.data(), rhs.data, narrow(rhs.ld), info, 1);
        });
    }

    RandomMatrix<T> a = generate<T>(load().square(), uniform_within(1));
    RandomMatrix<T> b = generate<T>(load().columns(), uniform_within(2));

private:
    std::vector<int> peers_pivots_ = std::vector<int>(load().order);
};

template <Scalar T>
class GetrfTrial : public SystemTrial<T> {
public:
    static double flops(const Workload& load) { return routines::Getrf<T>{}.flops(load.square()); }

    using SystemTrial<T>::SystemTrial;

    std::optional<Future<>> start(int /*call*/) override {
        this->call(routines::Getrf<T>{pivots_}, this->a).get();
        return {};
    }
    double error() override {
        this->call(routines::Getrs<T>{Op::none, pivots_}, this->a, this->b).get();
        return SystemTrial<T>::error();
    }
    double time_on_host() override { return this->time_factoring_on_host(); }
#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        return CusolverLu<T>(card, this->a.block()).time_factoring();
    }
#endif

private:
    std::vector<Index> pivots_ = std::vector<Index>(this->load().order);
};

template <Scalar T>
class GesvTrial : public SystemTrial<T> {
public:
    static double flops(const Workload& load) {
        return routines::Gesv<T>{}.flops(load.square(), load.columns());
    }

    using SystemTrial<T>::SystemTrial;

    std::optional<Future<>> start(int /*call*/) override {
        this->call(routines::Gesv<T>{}, this->a, this->b).get();
        return {};
    }
    double time_on_host() override {
        const double factoring = this->time_factoring_on_host();
        return factoring + this->time_solving_on_host();
    }
#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        CusolverLu<T> lu(card, this->a.block());
        const double factoring = lu.time_factoring();
        return factoring + lu.time_solving(this->b.block());
    }
#endif
};

template <Scalar T>
class GetrsTrial : public SystemTrial<T> {
public:
    static constexpr Index warm_up_order = 2048;
    static int calls(const Workload& /*load*/) { return 100; }
    static double flops(const Workload& load) {
        return routines::Getrs<T>{}.flops(load.square(), load.columns());
    }

    using SystemTrial<T>::SystemTrial;

    void warm_up() override {
        kept_.emplace(this->runtime(), this->a.matrix());
        Trial::warm_up();  // NOLINT(bugprone-parent-virtual-call): its parent has none
    }
    std::optional<Future<>> start(int /*call*/) override {
        return kept_.value().solve_async(this->b.matrix());
    }
    void restore() override { this->b.refill(); }
    double time_on_host() override {
        this->time_factoring_on_host();
        return time_all_calls([&] { return this->time_solving_on_host(); });
    }
#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        CusolverLu<T> lu(card, this->a.block());
        lu.time_factoring();
        return time_all_calls([&] { return lu.time_solving(this->b.block()); });
    }
#endif

private:
    double time_all_calls(const std::function<double()>& time_one) {
        double seconds = 0;
        for (int call = 0; call < calls(this->load()); ++call) {
            if (call > 0) restore();
            seconds += time_one();
        }
        return seconds;
    }

    std::optional<Factorization<T>> kept_;
};

}  // namespace

Benchmark getrf_benchmark() {
    return benchmark_of<GetrfTrial>("getrf", "HPL's solve; with --type or --data, LAPACK's LU",
                                    Benchmark::Columns::always_one);
}

Benchmark getrs_benchmark() {
    return benchmark_of<GetrsTrial>("getrs", "100 solves on kept factors", Benchmark::Columns::one);
}

Benchmark gesv_benchmark() {
    return benchmark_of<GesvTrial>("gesv", "LU and a solve", Benchmark::Columns::one);
}

}  // namespace inlay::bench
