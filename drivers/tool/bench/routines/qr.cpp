// The routines of QR, on a system that has an exact solution.

#include "drivers/tool/bench/benchmark.hpp"
#include "drivers/tool/bench/sweep.hpp"

namespace inlay::bench {
namespace {

enum class OfQr { geqrf, ormqr, orgqr, gels };

template <class T>
class QrTrial : public Trial {
public:
    static constexpr const char* gpu_library = "cuSOLVER";

    QrTrial(const Runtime& runtime, const Workload& load, OfQr routine)
        : Trial(runtime, load), routine_(routine) {
        if (load.entries == Entries::random) return;
        hard_.emplace(runtime, load, load.oblong(), uniform_within(1));
        const std::vector<double> entries = hard_entries(load.entries, load.oblong());
        const auto [rows, cols] = load.oblong();
        const std::vector<T> typed(entries.begin(), entries.end());
        copy(runtime, view(typed.data(), rows, cols, rows), hard_->matrix());
    }

    void restore() override {
        refill_a();
        gemm(runtime(), 1, a_.matrix(), x_.matrix(), 0, b_.matrix());
        given_b_ = b_.column(late_column());
        if (starts_factored(routine_)) call(routines::Geqrf<T>{tau_}, a_).get();
    }
    std::optional<Future<>> start(int /*call*/) override {
        if (routine_ == geqrf) call(routines::Geqrf<T>{tau_}, a_).get();
        if (routine_ == ormqr) multiply_by_adjoint();
        if (routine_ == orgqr) call(routines::Orgqr<T>{tau_}, a_).get();
        if (routine_ == gels) call(routines::Gels<T>{}, a_, b_).get();
        return {};
    }
    double error() override {
        if (routine_ == orgqr) return error_of_projection();
        const Range top{0, load().order};
        if (routine_ == geqrf) multiply_by_adjoint();
        if (hard_) return error_of_product();
        if (routine_ != gels) {
            trsm(runtime(), Side::left, Triangle::upper, Diagonal::non_unit, 1,
                 a_.matrix().sub(top, top), b_.matrix().sub(top, {0, load().rhs}));
        }
        std::vector<Wide<T>> x = b_.column(late_column());
        x.resize(load().order);
        return error_of(a_, x, given_b_);
    }

    double time_on_host() override {
        refill_a();
        return time_fortran(routine_, load(), a_.block(), b_.block(), seconds_of);
    }

#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        Cusolver<T> solver(card);
        refill_a();
        b_.refill();
        const Block<T> a = a_.block();
        const Block<T> b = b_.block();
        const double factoring = solver.geqrf(a);
        if (routine_ == geqrf) return factoring;
        if (routine_ == orgqr) return solver.orgqr(a);
        const double multiplying = solver.ormqr(a, b);
        if (routine_ == ormqr) return multiplying;
        return factoring + multiplying + Card::time([&] {
                   card.trsm(Triangle::upper, Diagonal::non_unit, a, b.row_range(0, a.cols));
               });
    }
#endif

protected:
    using enum OfQr;

    static double time_fortran(OfQr routine, const Workload& load, const auto& a, const auto& b,
                               const Timer& time) {
        const Index rows = load.oblong().rows;
        const Index cols = load.order;
        std::vector<T> tau(cols);
        const std::string family = is_complex<T> ? "un" : "or";
        if (starts_factored(routine)) fortran<T>("geqrf", rows, cols, a, tau.data(), WorkAndInfo{});
        return time([&] {
            if (routine == geqrf) fortran<T>("geqrf", rows, cols, a, tau.data(), WorkAndInfo{});
            if (routine == orgqr)
                fortran<T>(family + "gqr", rows, cols, cols, a, tau.data(), WorkAndInfo{});
            if (routine == gels) fortran<T>("gels", 'N', rows, cols, load.rhs, a, b, WorkAndInfo{});
            if (routine != ormqr) return;
            fortran<T>(family + "mqr", 'L', is_complex<T> ? 'C' : 'T', rows, load.rhs, cols, a,
                       tau.data(), b, WorkAndInfo{});
        });
    }

private:
    static bool starts_factored(OfQr routine) {
        return routine == ormqr || routine == orgqr;
    }

    void refill_a() const {
        hard_ ? copy(runtime(), hard_->matrix(), a_.matrix()) : a_.refill();
    }

    /// R may be singular, so Q^H B is set beside R X.
    double error_of_product() {
        const Range top{0, load().order};
        const auto size = [&](const Matrix<T>& of) { return norm(runtime(), Norm::frobenius, of); };
        const double scale = size(hard_.value().matrix()) * size(x_.matrix());
        trmm(runtime(), Side::left, Triangle::upper, Diagonal::non_unit, 1,
             a_.matrix().sub(top, top), x_.matrix());
        const std::vector<Wide<T>> product = x_.column(0);
        std::vector<Wide<T>> found = b_.column(0);
        for (Index row = 0; row < top.end; ++row) found[row] -= product[row];
        double squares = 0;
        for (const Wide<T> entry : found) squares += std::norm(entry);
        return std::sqrt(squares) / scale / std::numeric_limits<Real<T>>::epsilon();
    }

    void multiply_by_adjoint() {
        call(routines::Ormqr<T>{Side::left, Op::adjoint, tau_}, a_, b_).get();
    }

    /// B lies in the span of Q's columns, so Q Q^H B is B.
    double error_of_projection() {
        const double size = norm(runtime(), Norm::frobenius, b_.matrix());
        gemm(runtime(), 1, a_.matrix().adjoint(), b_.matrix(), 0, x_.matrix());
        gemm(runtime(), -1, a_.matrix(), x_.matrix(), 1, b_.matrix());
        return norm(runtime(), Norm::frobenius, b_.matrix()) / size /
               std::numeric_limits<Real<T>>::epsilon() / std::sqrt(load().order);
    }

    OfQr routine_;
    RandomMatrix<T> a_ = generate<T>(load().oblong(), uniform_within(1));
    RandomMatrix<T> b_ = generate<T>({load().oblong().rows, load().rhs}, uniform_within(2));
    RandomMatrix<T> x_{runtime(), load(), load().columns(), uniform_within(3)};
    std::optional<RandomMatrix<T>> hard_;  // A, unless it is random
    std::vector<T> tau_ = std::vector<T>(load().order);
    std::vector<Wide<T>> given_b_;
};

template <OfQr Which>
struct QrKind {
    template <Scalar T>
    struct Of : QrTrial<T> {
        Of(const Runtime& runtime, const Workload& load) : QrTrial<T>(runtime, load, Which) {}
        static double flops(const Workload& load) {
            const Shape b{load.oblong().rows, load.rhs};
            return Which == OfQr::gels    ? routines::Gels<T>{}.flops(load.oblong(), b)
                   : Which == OfQr::ormqr ? routines::reflection_flops<T>(b, load.order)
                                          : routines::Geqrf<T>{}.flops(load.oblong());
        }
        static double time_on_grid(const Workload& load, const BlacsGrid& grid) {
            return Of::time_fortran(Which, load, grid.random(load.oblong(), 0),
                                    grid.random({load.oblong().rows, load.rhs}, load.order),
                                    grid.timer());
        }
    };
    static Benchmark benchmark(const char* name, const char* help, Benchmark::Columns of_b) {
        return benchmark_of<Of>(name, help, of_b, Benchmark::Choice::more_rows);
    }
};

}  // namespace

Benchmark geqrf_benchmark() {
    Benchmark benchmark =
        QrKind<OfQr::geqrf>::benchmark("geqrf", "Householder's QR", Benchmark::Columns::always_one);
    benchmark.takes_hard_entries = true;
    return benchmark;
}

Benchmark ormqr_benchmark() {
    return QrKind<OfQr::ormqr>::benchmark("ormqr", "Q^H B, from the reflectors",
                                          Benchmark::Columns::as_rows);
}

Benchmark orgqr_benchmark() {
    return QrKind<OfQr::orgqr>::benchmark("orgqr", "Q, from the reflectors",
                                          Benchmark::Columns::always_one);
}

Benchmark gels_benchmark() {
    return QrKind<OfQr::gels>::benchmark("gels", "Least squares", Benchmark::Columns::one);
}

}  // namespace inlay::bench
