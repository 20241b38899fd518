#pragma once
// What Inlay and its peers are timed on.

#include "codelets/entrywise/fill_random.hpp"
#include "drivers/common/array.hpp"
#include "inlay/inlay.hpp"
#include "interfaces/call/session.hpp"

namespace inlay::bench {

struct Workload {
    char type = 'd';  ///< BLAS's letter; h is FP16 and b is BF16.
    Index order = 0;
    Index rhs = 0;  ///< B's columns; all its items' in a batch.
    bool on_gpu = false;
    std::optional<BlockCyclic> spread{};
    bool batched = false;
    bool queued = false;    ///< Its calls are all made before any is waited for.
    bool dominant = false;  ///< A's diagonal is raised to dominate its rows.

    [[nodiscard]] Shape square() const { return {order, order}; }
    [[nodiscard]] Shape columns() const { return {order, rhs}; }
};

inline Random uniform_within(std::uint64_t seed, double bound = 0.5) {
    return Random::uniform(seed, -bound, bound);
}

/// A matrix in the place that the workload names.
template <class T>
class RandomMatrix {
public:
    RandomMatrix(const Runtime& runtime, const Workload& load, Shape shape, Random entries)
        : runtime_(runtime), entries_(entries), matrix_(detail::View{}) {
        const Engine& engine = runtime.session()->engine;
        detail::View whole{nullptr,   shape.rows, shape.cols, 1, Layout::column_major,
                           sizeof(T), load.spread};
        const Shape local = load.spread ? local_shape(whole, runtime.rank()) : shape;
        engine.ranks().agree([&] {
            array_.emplace(local,
                           load.on_gpu ? gpu::memory_source(engine.resources().gpus.front().device)
                                       : host_memory_source(false),
                           !load.batched);
        });
        whole.data = block().data;
        whole.ld = block().ld;
        matrix_ = Matrix<T>(whole);
        refill();
    }

    void refill() const { fill_random(runtime_, matrix_, entries_); }
    /// As it was generated, whatever has been written since.
    [[nodiscard]] Wide<T> given(Index row, Index col) const {
        T value{};
        codelets::FillRandom<T>{{entries_.seed, false, entries_.offset, entries_.scale},
                                Range{row, row + 1},
                                Range{col, col + 1}}
            .cpu({&value, 1, 1});
        return Wide<T>(value);
    }
    [[nodiscard]] std::vector<Wide<T>> given_column(Index col) const {
        std::vector<Wide<T>> column(matrix_.rows());
        for (Index row = 0; row < matrix_.rows(); ++row) column[row] = given(row, col);
        return column;
    }
    /// As it is now, on rank 0. Collective.
    [[nodiscard]] std::vector<Wide<T>> column(Index col) const {
        const Index n = matrix_.rows();
        std::vector<Wide<T>> found(n);
        const Matrix<T> one = matrix_.sub({0, n}, {col, col + 1});
        one.untyped().spread ? gather(runtime_, one, 0, view(found.data(), n, 1, n))
                             : copy(runtime_, one, view(found.data(), n, 1, n));
        return found;
    }

    [[nodiscard]] const Matrix<T>& matrix() const { return matrix_; }
    [[nodiscard]] Block<T> block() const { return array_.value().block(); }

private:
    const Runtime& runtime_;
    Random entries_;
    std::optional<Array<T>> array_;
    Matrix<T> matrix_;
};

/// Calls `visit(T())` for the type with that letter.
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
