// The routines on one triangle of a matrix whose diagonal dominates.

#include "drivers/tool/bench/benchmark.hpp"

namespace inlay::bench {
namespace {

enum class OnTriangle { potrf, potrs, posv, potri, trtri };

template <class T>
class TriangleTrial : public Trial {
public:
    static constexpr const char* gpu_library = "cuSOLVER";

    TriangleTrial(const Runtime& runtime, const Workload& load, OnTriangle routine)
        : Trial(runtime, load), routine_(routine) {}

    void restore() override {
        a_.refill();
        b_.refill();
        if (starts_factored(routine_)) call(routines::Potrf<T>{triangle_}, a_).get();
    }
    std::optional<Future<>> start(int /*call*/) override {
        if (routine_ == potrf) call(routines::Potrf<T>{triangle_}, a_).get();
        if (routine_ == potrs) call(routines::Potrs<T>{triangle_}, a_, b_).get();
        if (routine_ == posv) call(routines::Posv<T>{triangle_}, a_, b_).get();
        if (routine_ == potri) call(routines::Potri<T>{triangle_}, a_).get();
        if (routine_ == trtri) call(routines::Trtri<T>{triangle_}, a_).get();
        return {};
    }
    /// Of a solution by what the routine has left.
    double error() override {
        const RandomMatrix<T> given(runtime(), load(), load().columns(), uniform_within(2));
        if (routine_ == potrf) call(routines::Potrs<T>{triangle_}, a_, b_).get();
        if (routine_ == potri)
            call(routines::Hemm<T>{Side::left, triangle_, 1, 0}, a_, given, b_).get();
        if (routine_ == trtri) call(routines::Trmm<T>{Side::left, triangle_}, a_, b_).get();
        const auto entry = [&](Index row, Index col) {
            if (routine_ != trtri) return a_.given_mirrored(triangle_, true, row, col);
            return row == col || (row > col) == (triangle_ == Triangle::lower) ? a_.given(row, col)
                                                                               : Wide<T>(0);
        };
        return error_of<T>(entry, b_.column(late_column()), b_.given_column(late_column()));
    }

    double time_on_host() override {
        return time_fortran(routine_, load(), a_.block(), b_.block(), seconds_of);
    }

#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        Cusolver<T> solver(card);
        a_.refill();
        b_.refill();
        const Block<T> a = a_.block();
        if (routine_ == trtri) return solver.trtri(triangle_, a);
        const double factoring = solver.potrf(triangle_, a);
        if (routine_ == potrf) return factoring;
        if (routine_ == potri) return solver.potri(triangle_, a);
        return solver.potrs(triangle_, a, b_.block()) + (routine_ == posv ? factoring : 0);
    }
#endif

protected:
    using enum OnTriangle;

    static double time_fortran(OnTriangle routine, const Workload& load, const auto& a,
                               const auto& b, const Timer& time) {
        const char triangle = letter_of(load.triangle);
        const Index n = load.order;
        if (starts_factored(routine)) fortran<T>("potrf", triangle, n, a, Info{});
        return time([&] {
            if (routine == potrf) fortran<T>("potrf", triangle, n, a, Info{});
            if (routine == potrs) fortran<T>("potrs", triangle, n, load.rhs, a, b, Info{});
            if (routine == posv) fortran<T>("posv", triangle, n, load.rhs, a, b, Info{});
            if (routine == potri) fortran<T>("potri", triangle, n, a, Info{});
            if (routine == trtri) fortran<T>("trtri", triangle, 'N', n, a, Info{});
        });
    }

private:
    static bool starts_factored(OnTriangle routine) {
        return routine == potrs || routine == potri;
    }

    OnTriangle routine_;
    Triangle triangle_ = load().triangle;
    RandomMatrix<T> a_ = generate<T>(load().square(), uniform_within(1), double(load().order));
    RandomMatrix<T> b_ = generate<T>(load().columns(), uniform_within(2));
};

template <OnTriangle Which, template <class> class Routine>
struct TriangleKind {
    template <Scalar T>
    struct Of : TriangleTrial<T> {
        Of(const Runtime& runtime, const Workload& load) : TriangleTrial<T>(runtime, load, Which) {}
        static double flops(const Workload& load) { return flops_on_system(Routine<T>{}, load); }
        static double time_on_grid(const Workload& load, const BlacsGrid& grid) {
            return Of::time_fortran(Which, load, grid.dominant(load.order),
                                    grid.random(load.columns(), 0), grid.timer());
        }
    };
    static Benchmark benchmark(const char* help, Benchmark::Columns of_b) {
        return benchmark_of<Of>(Routine<double>::name, help, of_b, Benchmark::Choice::triangle);
    }
};

}  // namespace

Benchmark potrf_benchmark() {
    return TriangleKind<OnTriangle::potrf, routines::Potrf>::benchmark(
        "Cholesky's factorization", Benchmark::Columns::always_one);
}

Benchmark potrs_benchmark() {
    return TriangleKind<OnTriangle::potrs, routines::Potrs>::benchmark(
        "A solve with Cholesky's factor", Benchmark::Columns::one);
}

Benchmark posv_benchmark() {
    return TriangleKind<OnTriangle::posv, routines::Posv>::benchmark(
        "Cholesky's factorization and a solve", Benchmark::Columns::one);
}

Benchmark potri_benchmark() {
    return TriangleKind<OnTriangle::potri, routines::Potri>::benchmark(
        "The inverse, from Cholesky's factor", Benchmark::Columns::always_one);
}

Benchmark trtri_benchmark() {
    return TriangleKind<OnTriangle::trtri, routines::Trtri>::benchmark(
        "The inverse of a triangle", Benchmark::Columns::always_one);
}

}  // namespace inlay::bench
