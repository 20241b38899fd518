#include "drivers/tool/bench/benchmark.hpp"

namespace inlay::bench {
namespace {

/// A system, whose solution is checked.
template <class T>
class SystemTrial : public Trial {
public:
    static constexpr const char* gpu_library = "cuSOLVER";

    SystemTrial(const Runtime& runtime, const Workload& load) : Trial(runtime, load) {}

    void restore() override {
        a.refill();
        b.refill();
    }
    double error() override {
        return error_of(a, b.column(late_column()), b.given_column(late_column()));
    }

protected:
    double time_factoring_on_host() {
        return seconds_of([&] {
            fortran<T>("getrf", load().oblong().rows, load().order, a.block(), peers_pivots_.data(),
                       Info{});
        });
    }
    double time_solving_on_host() {
        return seconds_of([&] {
            fortran<T>("getrs", 'N', load().order, load().rhs, a.block(), peers_pivots_.data(),
                       b.block(), Info{});
        });
    }
    double time_inverting_on_host() {
        return seconds_of([&] {
            fortran<T>("getri", load().order, a.block(), peers_pivots_.data(), WorkAndInfo{});
        });
    }

    RandomMatrix<T> a = generate<T>(load().oblong(), uniform_within(1));
    RandomMatrix<T> b = generate<T>(load().columns(), uniform_within(2));

private:
    std::vector<int> peers_pivots_ = std::vector<int>(load().order);
};

template <Scalar T>
class GetrfTrial : public SystemTrial<T> {
public:
    static double flops(const Workload& load) { return routines::Getrf<T>{}.flops(load.oblong()); }

    using SystemTrial<T>::SystemTrial;

    std::optional<Future<>> start(int /*call*/) override {
        this->call(routines::Getrf<T>{pivots_}, this->a).get();
        return {};
    }
    double error() override {
        if (this->load().oblong() != this->load().square()) return error_of_product();
        this->call(routines::Getrs<T>{Op::none, pivots_}, this->a, this->b).get();
        return SystemTrial<T>::error();
    }
    double time_on_host() override { return this->time_factoring_on_host(); }
    static double time_on_grid(const Workload& load, const BlacsGrid& grid) {
        const auto a = grid.random(load.square(), 0);
        std::vector<int> pivots = a.room_for_pivots();
        return grid.timer()(
            [&] { fortran<double>("getrf", load.order, load.order, a, pivots.data(), Info{}); });
    }
#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        this->restore();
        return Cusolver<T>(card).getrf(this->a.block());
    }
#endif

private:
    /// Of the last column of P A = L U, on one rank.
    double error_of_product() {
        const auto [rows, cols] = this->load().oblong();
        const Index steps = std::min(rows, cols);
        auto swapped = this->a.given_column(cols - 1);
        for (Index t = 0; t < steps; ++t) std::swap(swapped[t], swapped[pivots_[t] - 1]);
        auto upper = this->a.column(cols - 1);
        upper.resize(steps);
        std::vector<Wide<T>> row;
        const auto lower = [&](Index i, Index k) {
            if (k == 0) row = this->a.column(i, true);
            return k < i ? row[k] : Wide<T>(k == i ? 1 : 0);
        };
        return this->template error_of<T>(lower, upper, swapped);
    }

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
        this->restore();
        Cusolver<T> lu(card);
        const double factoring = lu.getrf(this->a.block());
        return factoring + lu.getrs(this->a.block(), this->b.block());
    }
#endif
};

template <Scalar T>
class GetrsTrial : public SystemTrial<T> {
public:
    static double flops(const Workload& load) {
        return routines::Getrs<T>{}.flops(load.square(), load.columns());
    }

    using SystemTrial<T>::SystemTrial;

    void warm_up() override {
        kept_.emplace(this->runtime(), this->a.matrix());
        start(0);
        restore();
    }
    std::optional<Future<>> start(int /*call*/) override {
        kept_.value().solve(this->b.matrix());
        return {};
    }
    void restore() override { this->b.refill(); }
    double time_on_host() override {
        this->time_factoring_on_host();
        return this->time_solving_on_host();
    }
#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        SystemTrial<T>::restore();
        Cusolver<T> lu(card);
        lu.getrf(this->a.block());
        return lu.getrs(this->a.block(), this->b.block());
    }
#endif

private:
    std::optional<Factorization<T>> kept_;
};

/// From A itself. cuSOLVER has no getri, so it solves for the identity, which is a third more work.
template <Scalar T>
class GetriTrial : public SystemTrial<T> {
public:
    static double flops(const Workload& load) {
        return routines::Getrf<T>{}.flops(load.square()) +
               routines::Getri<T>{}.flops(load.square());
    }

    using SystemTrial<T>::SystemTrial;

    std::optional<Future<>> start(int /*call*/) override {
        this->call(routines::Getrf<T>{pivots_}, this->a).get();
        this->call(routines::Getri<T>{pivots_}, this->a).get();
        return {};
    }
    /// Of a row of X A = I.
    double error() override {
        std::vector<Wide<T>> unit(this->load().order);
        unit.front() = 1;
        return this->template error_of<T>([&](Index i, Index k) { return this->a.given(k, i); },
                                          this->a.column(0, true), unit);
    }
    double time_on_host() override {
        const double factoring = this->time_factoring_on_host();
        return factoring + this->time_inverting_on_host();
    }
#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        const RandomMatrix<T> identity(this->runtime(), this->load(), this->load().square(),
                                       uniform_within(1, 0), 1);
        this->restore();
        Cusolver<T> lu(card);
        const double factoring = lu.getrf(this->a.block());
        return factoring + lu.getrs(this->a.block(), identity.block());
    }
#endif

private:
    std::vector<Index> pivots_ = std::vector<Index>(this->load().order);
};

}  // namespace

Benchmark getri_benchmark() {
    return benchmark_of<GetriTrial>("getri", "LU, and then the inverse",
                                    Benchmark::Columns::always_one);
}

Benchmark getrf_benchmark() {
    return benchmark_of<GetrfTrial>("getrf", "LU with partial pivoting",
                                    Benchmark::Columns::always_one, Benchmark::Choice::rows);
}

Benchmark getrs_benchmark() {
    return benchmark_of<GetrsTrial>("getrs", "A solve on kept factors", Benchmark::Columns::one);
}

Benchmark gesv_benchmark() {
    return benchmark_of<GesvTrial>("gesv", "LU and a solve", Benchmark::Columns::one);
}

}  // namespace inlay::bench
