#pragma once
// What Inlay and its peers are timed on.

#include "codelets/entrywise/fill_random.hpp"
#include "drivers/common/array.hpp"
#include "inlay/inlay.hpp"
#include "interfaces/call/session.hpp"

namespace inlay::bench {

/// What A holds. All but the first have columns that depend on each other, or nearly, or long runs
/// of zeros.
enum class Entries { random, low_rank, smooth, identity, triangle, indicators };

struct Workload {
    char type = 'd';  ///< BLAS's letter; h is FP16 and b is BF16.
    Index order = 0;
    Index rhs = 0;   ///< B's columns; all its items' in a batch.
    Index rows = 0;  ///< Of A, if it is not square.
    Triangle triangle = Triangle::lower;
    bool on_gpu = false;
    bool pinned = false;
    std::optional<BlockCyclic> distribution{};
    bool batched = false;
    std::string routine{};  ///< Of a batch.
    bool queued = false;    ///< Its calls are all made before any is waited for.
    bool dominant = false;  ///< A's diagonal is raised to dominate its rows.
    Entries entries = Entries::random;

    [[nodiscard]] Shape square() const { return {order, order}; }
    [[nodiscard]] Shape oblong() const { return {rows > 0 ? rows : order, order}; }
    [[nodiscard]] Shape columns() const { return {order, rhs}; }
    [[nodiscard]] Index items() const { return rhs / order; }
};

/// Where a rank's rows meet the columns of the same numbers.
inline Runs diagonal_runs(const std::vector<Index>& rows, const std::vector<Index>& cols) {
    const auto as_set = [](const std::vector<Index>& list) {
        IndexSet set;
        for (const Index index : list) set.append({index, index + 1});
        return set;
    };
    return match(as_set(rows), as_set(cols));
}

inline Random uniform_within(std::uint64_t seed, double bound = 0.5) {
    return Random::uniform(seed, -bound, bound);
}

/// A matrix in the place that the workload names. Its diagonal may have one value, in both parts.
template <class T>
class RandomMatrix {
public:
    RandomMatrix(const Runtime& runtime, const Workload& load, Shape shape, Random entries,
                 std::optional<double> diagonal = {})
        : runtime_(runtime), entries_(entries), diagonal_(diagonal), matrix_(detail::View{}) {
        const Engine& engine = runtime.session()->engine;
        detail::View whole{nullptr,   shape.rows,       shape.cols, 1, Layout::column_major,
                           sizeof(T), load.distribution};
        const Shape local = load.distribution ? local_shape(whole, runtime.rank()) : shape;
        engine.ranks().agree([&] {
            array_.emplace(local,
                           load.on_gpu ? gpu::memory_source(engine.resources().gpus.front().device)
                                       : host_memory_source(load.pinned),
                           !load.batched);
        });
        whole.data = block().data;
        whole.ld = block().ld;
        matrix_ = Matrix<T>(whole);
        refill();
    }

    void refill() const {
        fill_random(runtime_, matrix_, entries_);
        if (!diagonal_) return;
        const auto [rows, cols] = local_indices(matrix_.untyped(), runtime_.rank());
        for (const Run& run : diagonal_runs(rows, cols))
            fill_random(runtime_, view(&block()(run.from, run.to), 1, run.length, block().ld + 1),
                        Random::uniform(0, *diagonal_, *diagonal_));
    }
    /// As it was generated, whatever has been written since.
    [[nodiscard]] Wide<T> given(Index row, Index col) const {
        if (diagonal_ && row == col)
            return form_for<T>(*diagonal_, *diagonal_, both_parts(), both_parts());
        T value{};
        codelets::FillRandom<T>{{entries_.seed, false, entries_.offset, entries_.scale},
                                Range{row, row + 1},
                                Range{col, col + 1}}
            .cpu({&value, 1, 1});
        return Wide<T>(value);
    }
    /// Likewise, of the symmetric or Hermitian matrix that has this triangle.
    [[nodiscard]] Wide<T> given_mirrored(Triangle triangle, bool hermitian, Index row,
                                         Index col) const {
        const auto [least, most] = std::minmax(row, col);
        const Wide<T> stored =
            triangle == Triangle::lower ? given(most, least) : given(least, most);
        if (!hermitian) return stored;
        if (row == col) return std::real(stored);
        return (row > col) == (triangle == Triangle::lower) ? stored : conjugate(stored);
    }
    [[nodiscard]] std::vector<Wide<T>> given_column(Index col) const {
        std::vector<Wide<T>> column(matrix_.rows());
        for (Index row = 0; row < matrix_.rows(); ++row) column[row] = given(row, col);
        return column;
    }
    /// As it is now, on rank 0. Collective.
    [[nodiscard]] std::vector<Wide<T>> column(Index col, bool of_transpose = false) const {
        const ConstMatrix<T> seen = of_transpose ? matrix_.transposed() : matrix_;
        const Index n = seen.rows();
        std::vector<Wide<T>> found(n);
        const ConstMatrix<T> one = seen.sub({0, n}, {col, col + 1});
        one.untyped().spread ? gather(runtime_, one, 0, view(found.data(), n, 1, n))
                             : copy(runtime_, one, view(found.data(), n, 1, n));
        return found;
    }

    [[nodiscard]] const Matrix<T>& matrix() const { return matrix_; }
    [[nodiscard]] Block<T> block() const { return array_.value().block(); }

private:
    [[nodiscard]] std::complex<double> both_parts() const {
        return {diagonal_.value(), diagonal_.value()};
    }

    const Runtime& runtime_;
    Random entries_;
    std::optional<double> diagonal_;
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
