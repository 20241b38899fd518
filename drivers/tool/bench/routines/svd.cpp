// The SVD, and the routines that are made from it.

#include "interfaces/routines/svd.hpp"
#include "drivers/tool/bench/benchmark.hpp"

namespace inlay::bench {
namespace {

enum class BySvd { svd, polar, gelsd };

/// `load.rhs` is how many pairs of vectors are wanted, or in gelsd the columns of B.
template <BySvd Which>
struct SvdKind {
    template <Scalar T>
    class Of : public Trial {
    public:
        static constexpr const char* gpu_library = "cuSOLVER";
        static constexpr Index warm_up_order = 2048;

        Of(const Runtime& runtime, const Workload& load) : Trial(runtime, load) {}

        static double flops(const Workload& load) {
            return Routine<T>{}.flops(load.oblong(), shape_of_left(load), shape_of_right(load));
        }

        void restore() override {
            if (Which != BySvd::gelsd) return;
            const RandomMatrix<T> x(runtime(), load(), load().columns(), uniform_within(3));
            gemm(runtime(), 1, a_.matrix(), x.matrix(), 0, left_.matrix());
            given_b_ = left_.column(late_column());
        }
        std::optional<Future<>> start(int /*call*/) override {
            Routine<T> routine;
            if constexpr (Which != BySvd::polar) routine.values = values_;
            call(routine, a_, left_, right_).get();
            return {};
        }
        [[nodiscard]] bool has_stages() const override { return true; }

        double error() override {
            if (Which == BySvd::gelsd) {
                std::vector<Wide<T>> x = left_.column(late_column());
                x.resize(order_);
                return error_of(a_, x, given_b_);
            }
            const Index last = late_column(vectors_ > 0 ? vectors_ : order_);
            if (Which == BySvd::polar) {
                // A^H U is P.
                const auto of_adjoint = [&](Index i, Index j) { return conjugate(a_.given(j, i)); };
                return error_of<T>(of_adjoint, left_.column(last), right_.column(last));
            }
            if (vectors_ > 0) return error_of_pair(values_[last], left_, right_, last);
            // The vectors are found now, and go with the timed value.
            const double timed = values_[last];
            const RandomMatrix<T> u(runtime(), load(), {rows_, last + 1}, uniform_within(2));
            const RandomMatrix<T> vh(runtime(), load(), {last + 1, order_}, uniform_within(3));
            call(routines::Svd<T>{values_}, a_, u, vh).get();
            return error_of_pair(timed, u, vh, last);
        }

        /// LAPACK has no polar decomposition, and is timed without its two products.
        double time_on_host() override {
            const bool in_full = Which != BySvd::gelsd && vectors_ > 0;
            const Index reals_in_a_column =
                in_full ? 2 * rows_ + 5 * order_ + 5 : 300 + 2 * load().rhs;
            const std::vector<Real<T>> reals(is_complex<T> ? (order_ + 100) * reals_in_a_column
                                                           : 0);
            const std::vector<int> integers(100 * order_);
            WorkAndInfo work{.arrays = {reals.data(), integers.data()}};
            if (!is_complex<T>) work.arrays.erase(work.arrays.begin());
            if (Which == BySvd::gelsd) {
                const Real<T> rcond = -1;
                const int rank = 0;
                return seconds_of([&] {
                    fortran<T>("gelsd", rows_, order_, load().rhs, a_.block(), left_.block(),
                               values_.data(), rcond, &rank, work);
                });
            }
            const auto [u, vh] = all_vectors_if(in_full);
            return seconds_of([&, u = u.block(), vh = vh.block()] {
                fortran<T>("gesdd", in_full ? 'S' : 'N', rows_, order_, a_.block(), values_.data(),
                           u, vh, work);
            });
        }

#ifdef INLAY_WITH_CUDA
        /// cuSOLVER has only the SVD, which stands for the others too.
        double time_on_gpu(Card& card, int /*call_count*/) override {
            Cusolver<T> solver(card);
            const bool in_full = Which != BySvd::svd || vectors_ > 0;
            const auto vectors = all_vectors_if(in_full);
            a_.refill();
            return in_full
                       ? solver.gesvdp(a_.block(), vectors.first.block(), vectors.second.block())
                       : solver.gesvd(a_.block());
        }
#endif

    private:
        static Index vectors_of(const Workload& load) {
            return Which == BySvd::polar ? load.order : std::min(load.rhs, load.order);
        }
        static Shape shape_of_left(const Workload& load) {
            return {load.oblong().rows, Which == BySvd::gelsd ? load.rhs : vectors_of(load)};
        }
        static Shape shape_of_right(const Workload& load) {
            return {Which == BySvd::gelsd ? 0 : vectors_of(load), load.order};
        }

        /// The peers find all of them, or none.
        std::pair<RandomMatrix<T>, RandomMatrix<T>> all_vectors_if(bool wanted) {
            const Shape none{1, 1};
            return {generate<T>(wanted ? load().oblong() : none, uniform_within(2)),
                    generate<T>(wanted ? load().square() : none, uniform_within(3))};
        }

        /// Of A v = value u, where v has length 1.
        [[nodiscard]] double error_of_pair(double value, const RandomMatrix<T>& of_u,
                                           const RandomMatrix<T>& vh, Index number) const {
            std::vector<Wide<T>> u = of_u.column(number);
            std::vector<Wide<T>> v = vh.column(number, true);
            for (Wide<T>& entry : u) entry *= value;
            for (Wide<T>& entry : v) entry = conjugate(entry);
            return error_of(a_, v, u);
        }

        Index rows_ = load().oblong().rows;
        Index order_ = load().order;
        Index vectors_ = vectors_of(load());
        std::vector<Real<T>> values_ = std::vector<Real<T>>(order_);
        RandomMatrix<T> a_ = generate<T>(load().oblong(), uniform_within(1));
        RandomMatrix<T> left_ = generate<T>(shape_of_left(load()), uniform_within(2));  // U, or B
        RandomMatrix<T> right_ =
            generate<T>(shape_of_right(load()), uniform_within(3));  // Vh, or P
        std::vector<Wide<T>> given_b_;
    };

    template <class T>
    using Routine =
        std::tuple_element_t<std::size_t(Which),
                             std::tuple<routines::Svd<T>, routines::Polar<T>, routines::Gelsd<T>>>;
};

template <Scalar T>
struct Svd : SvdKind<BySvd::svd>::Of<T> {
    using SvdKind<BySvd::svd>::Of<T>::Of;
    static double time_on_grid(const Workload& load, const BlacsGrid& grid) {
        const BlacsGrid::Matrix a = grid.random(load.oblong(), 0);
        const BlacsGrid::Matrix u = grid.random(load.oblong(), 0);
        const BlacsGrid::Matrix vh = grid.random(load.square(), 0);
        std::vector<double> values(load.order);
        const char job = load.rhs > 0 ? 'V' : 'N';
        return grid.timer()([&] {
            fortran<T>("gesvd", job, job, load.oblong().rows, load.order, a, values.data(), u, vh,
                       WorkAndInfo{});
        });
    }
};

}  // namespace

Benchmark svd_benchmark() {
    return benchmark_of<Svd>("svd", "Singular values, and their vectors",
                             Benchmark::Columns::of_vectors, Benchmark::Choice::more_rows);
}

Benchmark polar_benchmark() {
    return benchmark_of<SvdKind<BySvd::polar>::Of>("polar", "The polar decomposition",
                                                   Benchmark::Columns::always_one,
                                                   Benchmark::Choice::more_rows);
}

Benchmark gelsd_benchmark() {
    return benchmark_of<SvdKind<BySvd::gelsd>::Of>("gelsd", "Least squares of any rank",
                                                   Benchmark::Columns::one,
                                                   Benchmark::Choice::more_rows);
}

}  // namespace inlay::bench
