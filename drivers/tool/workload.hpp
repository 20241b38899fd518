#pragma once
// What Inlay and its peers are timed on: square operands with entries uniform in (-0.5, 0.5).

#include <functional>

#include "codelets/fill_random.hpp"
#include "drivers/common/array.hpp"
#include "drivers/tool/contest.hpp"
#include "inlay/inlay.hpp"
#include "interfaces/session.hpp"

namespace inlay::bench {

/// A batched product is timed in two ways: with a wait after each call, and with all calls queued.
enum class Routine { gemm, trsm, getrf, getrs, batched, queued, mixed_dominant, mixed_random };

struct Workload {
    Routine routine = Routine::gemm;
    Index order = 0;
    Index rhs = 0;  ///< B's columns; all its items' in a batch.
    bool on_gpu = false;
    std::optional<BlockCyclic> spread{};

    [[nodiscard]] bool batched() const {
        return routine == Routine::batched || routine == Routine::queued;
    }
    [[nodiscard]] bool mixed() const {
        return routine == Routine::mixed_dominant || routine == Routine::mixed_random;
    }
    /// Calls that are too short to time alone are repeated.
    [[nodiscard]] int calls() const {
        return routine == Routine::getrs || (batched() && on_gpu) ? 100 : 1;
    }
    [[nodiscard]] Shape shape_of_a() const { return {order, batched() ? rhs : order}; }
    [[nodiscard]] Shape shape_of_b() const { return {order, rhs}; }
    /// TRSM has a unit lower triangle, whose other entries must be small for B to stay finite.
    [[nodiscard]] Random entries_of_a() const {
        const double bound = routine == Routine::trsm ? 1 / double(order) : 0.5;
        return Random::uniform(1, -bound, bound);
    }
    [[nodiscard]] static Random entries_of_b() { return Random::uniform(2, -0.5, 0.5); }

    template <class T>
    [[nodiscard]] double flops() const {
        const auto n = double(order);
        const double columns = routine == Routine::getrf || mixed() ? n / 3
                               : routine == Routine::trsm           ? double(rhs) / 2
                                                                    : double(rhs);
        return flop_weight<T> * calls() * 2 * n * n * columns;
    }
};

/// A matrix in the place that the workload names.
template <class T>
class RandomMatrix {
public:
    RandomMatrix(const Runtime& runtime, const Workload& load, Shape shape, Random entries)
        : matrix_(detail::View{}) {
        const Engine& engine = runtime.session()->engine;
        detail::View whole{nullptr,   shape.rows, shape.cols, 1, Layout::column_major,
                           sizeof(T), load.spread};
        const Shape local = load.spread ? local_shape(whole, runtime.rank()) : shape;
        engine.ranks().agree([&] {
            array_.emplace(local,
                           load.on_gpu ? gpu::memory_source(engine.resources().gpus.front().device)
                                       : host_memory_source(false),
                           !load.batched());
        });
        whole.data = block().data;
        whole.ld = block().ld;
        matrix_ = Matrix<T>(whole);
        fill_random(runtime, matrix_, entries);
    }

    [[nodiscard]] const Matrix<T>& matrix() const { return matrix_; }
    [[nodiscard]] Block<T> block() const { return array_.value().block(); }

private:
    std::optional<Array<T>> array_;
    Matrix<T> matrix_;
};

/// The operands of one run. Queued products alternate between two outputs.
template <class T>
struct Operands {
    Operands(const Runtime& runtime, const Workload& load)
        : a(runtime, load, load.shape_of_a(), load.entries_of_a()),
          b(runtime, load, load.shape_of_b(), Workload::entries_of_b()) {
        const int outputs = load.routine == Routine::queued                   ? 2
                            : load.routine == Routine::gemm || load.batched() ? 1
                                                                              : 0;
        for (int i = 0; i < outputs; ++i)
            c.emplace_back(runtime, load, load.shape_of_b(), Random::uniform(3));
    }

    RandomMatrix<T> a;
    RandomMatrix<T> b;
    std::vector<RandomMatrix<T>> c;
};

/// Each run first does a small case untimed, so that kernels are loaded and clocks are up.
template <class T>
Contender contender(std::string name, const Runtime& runtime, const Workload& load,
                    std::function<Sample(const Workload&)> run) {
    Workload small = load;
    if (!load.batched()) {
        small.order = std::min<Index>(load.order, runtime.gpu_count() == 0         ? 512
                                                  : load.routine == Routine::getrs ? 2048
                                                                                   : 16384);
        small.rhs = std::min(load.rhs, small.order);
    }
    return {std::move(name), load.flops<T>(), [=] {
                run(small);
                return run(load);
            }};
}

/// Calls `visit(T())` for the type with that BLAS letter; h is FP16 and b is BF16.
template <class Visit>
auto with_type(char letter, Visit visit) {
    switch (letter) {
        case 's':
            return visit(float());
        case 'c':
            return visit(std::complex<float>());
        case 'z':
            return visit(std::complex<double>());
        case 'h':
            return visit(Half());
        case 'b':
            return visit(BFloat16());
        default:
            return visit(double());
    }
}

}  // namespace inlay::bench
