#pragma once
// A Dense matrix as a caller of the public routines would hold it.

#include "inlay/inlay.hpp"
#include "interfaces/call/session.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {

/// Draws the runtime's tiles for a property's case, and says whether its operands are distributed.
inline bool draw_setting() {
    detail::Session& session = *runtime().session();
    session.tile_width = either() ? std::nullopt : std::optional(between(1, 24));
    session.least_staged_bytes = either() ? 1 : HUGE_VAL;
    return world().size() > 1 || between(0, 3) == 0;
}

inline void use_tiles(std::optional<Index> width) {
    runtime().session()->tile_width = width;
}

inline BlockCyclic any_spread() {
    int rows = int(between(1, world().size()));
    while (world().size() % rows != 0) --rows;
    const int cols = world().size() / rows;
    const Index block = between(1, 20);
    return {either() ? block : between(1, 20),
            block,
            rows,
            cols,
            either() ? Layout::row_major : Layout::column_major,
            int(between(0, rows - 1)),
            int(between(0, cols - 1))};
}

template <class T>
class Placed {
public:
    Placed(const Dense<T>& whole, std::optional<BlockCyclic> spread, bool row_major,
           [[maybe_unused]] bool on_gpu)
        : shape_(whole.shape()), spread_(spread) {
        const BlockCyclic s = spread.value_or(BlockCyclic{});
        const int rank = spread ? world().rank() : 0;
        const bool by_rows = s.rank_order == Layout::row_major;
        for (Index i = 0; i < shape_.rows; ++i) {
            if ((i / s.row_block + s.first_row) % s.grid_rows ==
                (by_rows ? rank / s.grid_cols : rank % s.grid_rows))
                rows_.push_back(i);
        }
        for (Index j = 0; j < shape_.cols; ++j) {
            if ((j / s.col_block + s.first_col) % s.grid_cols ==
                (by_rows ? rank % s.grid_cols : rank / s.grid_rows))
                cols_.push_back(j);
        }
        local_ = Dense<T>({std::ssize(rows_), std::ssize(cols_)}, T(padding), row_major);
        local_.for_each([&](Index i, Index j) { local_(i, j) = whole(rows_[i], cols_[j]); });
#ifdef INLAY_WITH_CUDA_RUNTIME
        if (on_gpu) twin_.emplace(local_);
#endif
    }
    /// For a property.
    Placed(const Dense<T>& whole, bool distributed)
        : Placed(whole, distributed ? std::optional(any_spread()) : std::nullopt, either(),
                 either() && runtime().gpu_count() > 0) {}
    /// Distributed where there are several ranks, and on the GPU where there is one.
    static Placed in_blocks(const Dense<T>& whole, Index block) {
        use_tiles(block);
        const int rows = world().size() % 2 == 0 ? 2 : 1;
        const BlockCyclic spread{block, block, rows, world().size() / rows};
        return {whole, world().size() > 1 ? std::optional(spread) : std::nullopt, false,
                runtime().cpu_count() == 0};
    }

    Matrix<T> matrix() {
        Block<T> block = local_.block();
#ifdef INLAY_WITH_CUDA_RUNTIME
        if (twin_) block = twin_->block();
#endif
        const Layout layout = block.row_major ? Layout::row_major : Layout::column_major;
        if (spread_) return view(block.data, shape_.rows, shape_.cols, block.ld, *spread_, layout);
        return view(block.data, shape_.rows, shape_.cols, block.ld, layout);
    }
    ConstMatrix<T> under(Op op) {
        return op == Op::none        ? matrix()
               : op == Op::transpose ? matrix().transposed()
                                     : matrix().adjoint();
    }

    /// The whole matrix, on every rank. It also checks that the padding is untouched.
    Dense<T> result() {
        Dense<T> local = local_;
#ifdef INLAY_WITH_CUDA_RUNTIME
        if (twin_) local = twin_->fetched();
#endif
        Dense<Wide<T>> wide(shape_);
        local.for_each([&](Index i, Index j) {
            wide(rows_[i], cols_[j]) = Wide<T>(std::exchange(local(i, j), T(padding)));
        });
        EXPECT_TRUE(std::all_of(local.storage().begin(), local.storage().end(),
                                [](T entry) { return Wide<T>(entry) == padding; }));
        if (spread_)
            world().sum({reinterpret_cast<double*>(wide.storage().data()),
                         wide.storage().size() * (is_complex<T> ? 2 : 1)});
        return wide.template as<T>();
    }

private:
    static constexpr double padding = 77;

    Shape shape_;
    std::optional<BlockCyclic> spread_;
    std::vector<Index> rows_;
    std::vector<Index> cols_;
    Dense<T> local_;
#ifdef INLAY_WITH_CUDA_RUNTIME
    std::optional<OnGpu<T>> twin_;
#endif
};

template <class T>
Dense<T> any_dense(Shape shape) {
    return Dense<std::conditional_t<Narrow<T>, float, T>>::random(shape, between(0, 1000))
        .template as<T>();
}

inline Op any_op() {
    return Op(between(0, 2));
}
inline char letter(Op op) {
    return "NTC"[int(op)];
}

/// Calls `check(place)` with tiles of 1 and 2, and edges inside and outside a small matrix.
template <class Check>
void with_small_tiles(Check check) {
    for (const Index block : {1, 2, 3, 64}) {
        SCOPED_TRACE(block);
        check([block](const Dense<double>& whole) {
            return Placed<double>::in_blocks(whole, block);
        });
    }
}

}  // namespace inlay::test
