// The routines on batches of square items, which stand side by side. B has one column, but for
// trsm.

#include "drivers/tool/bench/batch_peers.hpp"
#include "drivers/tool/bench/benchmark.hpp"

namespace inlay::bench {
namespace {

template <Scalar T>
class BatchTrial : public Trial {
public:
    static constexpr const char* gpu_library = "cuBLAS or cuSOLVER";

    static double flops(const Workload& load) {
        const Shape a = load.square();
        const Shape b{load.order, columns_of_b(load)};
        double each = 0;
        routines::with_routine<T>(load.routine, [&]<class Routine>(const Routine& routine) {
            if constexpr (Routine::operands.size() == 1) each = routine.flops(a);
            if constexpr (Routine::operands.size() == 2) each = routine.flops(a, b);
            if constexpr (Routine::operands.size() == 3) each = routine.flops(a, a, a);
        });
        return each * double(load.items());
    }

    BatchTrial(const Runtime& runtime, const Workload& load) : Trial(runtime, load) {}

    void restore() override {
        refill();
        if (is({"getrs", "getri"})) run("getrf");
        if (is({"potrs"})) run("potrf");
    }
    std::optional<Future<>> start(int /*call*/) override {
        run(load().routine);
        return {};
    }

    /// Of the last item's last column.
    double error() override {
        if (is({"getrf"})) run("getrs");
        if (is({"potrf"})) run("potrs");
        if (is({"geqrf"})) run("ormqr"), run("trsm");
        const Index last = load().rhs - 1;
        const Index last_of_b = count_ * columns_of_b(load()) - 1;
        std::vector<Wide<T>> x = is({"getri", "heev"}) ? a_.column(last) : b_.column(last_of_b);
        std::vector<Wide<T>> y = b_.given_column(last_of_b);
        if (is({"getri"})) {
            std::ranges::fill(y, 0);
            y.back() = 1;
        }
        if (is({"heev", "svd"})) {
            y = x;
            Real<T> value = 0;
            copy(runtime(), view(&numbers<Real<T>>().back(), 1, 1, 1), view(&value, 1, 1, 1));
            for (Wide<T>& entry : y) entry *= double(value);
        }
        for (Index k = 0; is({"svd"}) && k < n_; ++k)
            x[k] = conjugate(vh_.column(last + 1 - n_ + k).back());
        return error_of<T>(std::bind_front(&BatchTrial::given, this), x, y);
    }

    double time_on_host() override {
        fail(Fault::invalid_argument, "LAPACK has no {} on batches", load().routine);
    }
#ifdef INLAY_WITH_CUDA
    double time_on_gpu(Card& card, int /*call_count*/) override {
        return BatchPeers<T>(card, a_.block(), b_.block(), [this] { refill(); })
            .time(load().routine);
    }
#endif

private:
    static Index columns_of_b(const Workload& load) {
        return load.routine == "trsm" || load.routine == "svd" ? load.order : 1;
    }
    [[nodiscard]] bool is(std::initializer_list<std::string_view> names) const {
        return std::ranges::count(names, load().routine) > 0;
    }
    [[nodiscard]] bool is_dominant() const {
        return is({"potrf", "potrs", "posv", "trsm"});
    }

    [[nodiscard]] Wide<T> given(Index row, Index col) const {
        const Index first = load().rhs - n_;
        if (row == col && is_dominant()) return double(n_);
        if (row > col && is({"trsm"})) return 0;
        if (!is({"potrf", "potrs", "posv", "heev"})) return a_.given(row, first + col);
        if (row == col) return std::real(a_.given(row, first + col));
        return row > col ? a_.given(row, first + col) : conjugate(a_.given(col, first + row));
    }
    void refill() const {
        a_.refill();
        b_.refill();
        if (!is_dominant()) return;
        const T order = Real<T>(n_);
        for (Index i = 0; i < n_; ++i)
            expand(runtime(), view(&order, 1, 1, 1), view(&a_.block()(i, i), 1, count_, n_ * n_));
    }

    /// Beside the matrices.
    template <class Entry>
    [[nodiscard]] std::span<Entry> numbers() const {
        return {reinterpret_cast<Entry*>(lists_.block().data), std::size_t(load().rhs)};
    }
    [[nodiscard]] Batch<Matrix<T>> items(const RandomMatrix<T>& all) const {
        const Index cols = all.matrix().cols() / count_;
        return batch(all.matrix().sub({0, n_}, {0, cols}), count_, n_ * cols);
    }
    void run(std::string_view name) const {
        const Runtime& on = runtime();
        const auto a = items(a_);
        const auto b = items(b_);
        if (name == "getrf") getrf(on, a, numbers<Index>());
        if (name == "getrs") getrs(on, Op::none, a, numbers<Index>(), b);
        if (name == "gesv") gesv(on, a, b, numbers<Index>());
        if (name == "getri") getri(on, a, numbers<Index>());
        if (name == "potrf") potrf(on, Triangle::lower, a);
        if (name == "potrs") potrs(on, Triangle::lower, a, b);
        if (name == "posv") posv(on, Triangle::lower, a, b);
        if (name == "trsm") trsm(on, Side::left, Triangle::upper, Diagonal::non_unit, 1, a, b);
        if (name == "geqrf") geqrf(on, a, numbers<T>());
        if (name == "ormqr") ormqr(on, Side::left, Op::adjoint, a, numbers<T>(), b);
        if (name == "gels") gels(on, a, b);
        if (name == "heev") heev(on, Job::vectors, Triangle::lower, a, numbers<Real<T>>());
        if (name == "svd") svd(on, a, numbers<Real<T>>(), b, items(vh_));
    }

    Index n_ = load().order;
    Index count_ = load().items();
    RandomMatrix<T> a_ = generate<T>(load().columns(), uniform_within(1));
    RandomMatrix<T> b_ = generate<T>({n_, count_* columns_of_b(load())}, uniform_within(2));
    RandomMatrix<T> vh_ = generate<T>({n_, is({"svd"}) ? load().rhs : 0}, uniform_within(3));
    RandomMatrix<Wide<T>> lists_ = generate<Wide<T>>({n_, count_}, uniform_within(4));
};

}  // namespace

Benchmark batched_solvers_benchmark(const char* name) {
    Benchmark solvers = benchmark_of<BatchTrial>(name, "", Benchmark::Columns::of_batch);
    solvers.peers = [peers = solvers.peers](const Runtime& runtime, const Workload& load) {
        return runtime.gpu_count() > 0 ? peers(runtime, load) : std::vector<Contender>{};
    };
    return solvers;
}

}  // namespace inlay::bench
