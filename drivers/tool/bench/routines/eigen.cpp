// The eigensolvers, on a random Hermitian matrix and a B whose diagonal dominates.

#include "drivers/tool/bench/benchmark.hpp"

namespace inlay::bench {
namespace {

enum class OnPencil { heev, heevx, hegst, hegv, hegvx };

/// `load.rhs` is how many of the lowest eigenvectors are wanted. With none, all the values are.
template <class T>
class EigenTrial : public Trial {
public:
    static constexpr const char* gpu_library = "cuSOLVER";
    static constexpr Index warm_up_order = 4608;

    EigenTrial(const Runtime& runtime, const Workload& load, OnPencil routine)
        : Trial(runtime, load), routine_(routine) {}

    void restore() override {
        a_.refill();
        b_.refill();
        if (routine_ == hegst) call(routines::Potrf<T>{triangle_}, b_).get();
    }
    std::optional<Future<>> start(int /*call*/) override {
        const Job job = vectors_ > 0 ? Job::vectors : Job::values;
        const Spectrum spectrum = vectors_ > 0 ? Spectrum::indices({0, vectors_}) : Spectrum{};
        constexpr Pencil pencil = Pencil::ax_bx;
        if (routine_ == heev) call(routines::Heev<T>{job, triangle_, values_, spectrum}, a_).get();
        if (routine_ == heevx) call(routines::Heevx<T>{triangle_, values_, spectrum}, a_, z_).get();
        if (routine_ == hegst) call(routines::Hegst<T>{pencil, triangle_}, a_, b_).get();
        if (routine_ == hegv)
            call(routines::Hegv<T>{pencil, job, triangle_, values_, spectrum}, a_, b_).get();
        if (routine_ == hegvx)
            call(routines::Hegvx<T>{pencil, triangle_, values_, spectrum}, a_, b_, z_).get();
        return {};
    }

    [[nodiscard]] bool has_stages() const override { return routine_ != hegst; }

    /// Of a late eigenpair. Without vectors, they are found now, and go with the timed values.
    double error() override {
        const Index last = late_column(vectors_ > 0 ? vectors_ : order_);
        if (vectors_ > 0 && routine_ != hegst)
            return error_of_pair(values_[last], (in_place(routine_) ? a_ : z_).column(last));
        const double timed = values_[last];
        const Spectrum only_last = Spectrum::indices({last, last + 1});
        const RandomMatrix<T> x(runtime(), load(), {order_, 1}, uniform_within(3));
        if (routine_ == hegst) {
            call(routines::Heevx<T>{triangle_, values_, only_last}, a_, x).get();
            const Op op = triangle_ == Triangle::lower ? Op::adjoint : Op::none;
            call(routines::Trtrs<T>{triangle_, op}, b_, x).get();
            return error_of_pair(values_[0], x.column(0));
        }
        restore();
        has_b(routine_)
            ? call(routines::Hegvx<T>{Pencil::ax_bx, triangle_, values_, only_last}, a_, b_, x)
                  .get()
            : call(routines::Heevx<T>{triangle_, values_, only_last}, a_, x).get();
        return error_of_pair(timed, x.column(0));
    }

    /// Divide and conquer is the quickest that the peers have, even for some of the vectors.
    double time_on_host() override {
        const std::string kind = is_complex<T> ? "he" : "sy";
        const char job = vectors_ > 0 ? 'V' : 'N';
        const char triangle = letter_of(triangle_);
        const Index type = 1;
        if (routine_ == hegst) fortran<T>("potrf", triangle, order_, b_.block(), Info{});
        const WorkAndInfo work{.reals = is_complex<T>, .integers = true};
        return seconds_of([&] {
            if (routine_ == hegst) {
                fortran<T>(kind + "gst", type, triangle, order_, a_.block(), b_.block(), Info{});
            } else if (has_b(routine_)) {
                fortran<T>(kind + "gvd", type, job, triangle, order_, a_.block(), b_.block(),
                           values_.data(), work);
            } else {
                fortran<T>(kind + "evd", job, triangle, order_, a_.block(), values_.data(), work);
            }
        });
    }

#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        Cusolver<T> solver(card);
        const Job job = vectors_ > 0 ? Job::vectors : Job::values;
        restore();
        if (routine_ == hegst) return solver.hegst(triangle_, a_.block(), b_.block());
        return has_b(routine_) ? solver.hegvd(job, triangle_, a_.block(), b_.block())
                               : solver.heevd(job, triangle_, a_.block());
    }
#endif

protected:
    using enum OnPencil;

private:
    static bool has_b(OnPencil routine) {
        return routine != heev && routine != heevx;
    }
    static bool in_place(OnPencil routine) {
        return routine != heevx && routine != hegvx;
    }

    /// Of [A, -value B] [x; x] = 0. A vector of zeros gives NaN.
    [[nodiscard]] double error_of_pair(double value, const std::vector<Wide<T>>& x) const {
        const auto entry = [&](Index row, Index col) {
            if (col < order_) return a_.given_mirrored(triangle_, true, row, col);
            return -value * (has_b(routine_) ? b_.given_mirrored(triangle_, true, row, col - order_)
                                             : Wide<T>(row == col - order_ ? 1 : 0));
        };
        std::vector<Wide<T>> twice = x;
        twice.insert(twice.end(), x.begin(), x.end());
        return error_of<T>(entry, twice, std::vector<Wide<T>>(order_));
    }

    OnPencil routine_;
    Triangle triangle_ = load().triangle;
    Index order_ = load().order;
    Index vectors_ = std::min(load().rhs, order_);
    std::vector<Real<T>> values_ = std::vector<Real<T>>(order_);
    RandomMatrix<T> a_ = generate<T>(load().square(), uniform_within(1));
    RandomMatrix<T> b_ =
        generate<T>(has_b(routine_) ? load().square() : Shape{}, uniform_within(2), double(order_));
    RandomMatrix<T> z_ =
        generate<T>({order_, in_place(routine_) ? 0 : vectors_}, uniform_within(3));
};

template <OnPencil Which>
struct EigenKind {
    template <Scalar T>
    struct Of : EigenTrial<T> {
        Of(const Runtime& runtime, const Workload& load) : EigenTrial<T>(runtime, load, Which) {}
        static double flops(const Workload& load) {
            const Shape a = load.square();
            const Shape z{load.order, std::min(load.rhs, load.order)};
            if (Which == OnPencil::hegst) return routines::Hegst<T>{}.flops(a, a);
            return Which < OnPencil::hegst ? routines::Heevx<T>{}.flops(a, z)
                                           : routines::Hegvx<T>{}.flops(a, a, z);
        }
    };
};

/// ScaLAPACK's divide and conquer always finds the vectors.
template <Scalar T>
struct Heev : EigenKind<OnPencil::heev>::Of<T> {
    using EigenKind<OnPencil::heev>::Of<T>::Of;
    static double time_on_grid(const Workload& load, const BlacsGrid& grid) {
        const BlacsGrid::Matrix a = grid.random(load.square(), 0);
        const BlacsGrid::Matrix z = grid.random(load.square(), 0);
        std::vector<double> values(load.order);
        // Where blocks are large it asks for too little, and then hangs or skips a stage.
        const Index block = a.descriptor[4];
        const WorkAndInfo work{.integers = true, .spare = 2 * block * (load.order + block)};
        return grid.timer()([&] {
            fortran<T>("syevd", 'V', letter_of(load.triangle), load.order, a, values.data(), z,
                       work);
        });
    }
};

template <template <class> class Kind>
Benchmark eigen_benchmark(const char* name, const char* help) {
    return benchmark_of<Kind>(name, help, Benchmark::Columns::of_vectors,
                              Benchmark::Choice::triangle);
}

}  // namespace

Benchmark heev_benchmark() {
    return eigen_benchmark<Heev>("heev", "Eigenvalues, and their vectors in the matrix's place");
}

Benchmark heevx_benchmark() {
    return eigen_benchmark<EigenKind<OnPencil::heevx>::Of>("heevx",
                                                           "The same with the vectors apart");
}

Benchmark hegv_benchmark() {
    return eigen_benchmark<EigenKind<OnPencil::hegv>::Of>("hegv",
                                                          "The eigenproblem A x = lambda B x");
}

Benchmark hegvx_benchmark() {
    return eigen_benchmark<EigenKind<OnPencil::hegvx>::Of>("hegvx",
                                                           "The same with the vectors apart");
}

Benchmark hegst_benchmark() {
    return benchmark_of<EigenKind<OnPencil::hegst>::Of>(
        "hegst", "Its standard form, from B's factor", Benchmark::Columns::always_one,
        Benchmark::Choice::triangle);
}

}  // namespace inlay::bench
