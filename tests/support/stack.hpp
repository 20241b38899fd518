#pragma once
// A batch's operands for a property, in forms and memories that it draws.

#include "tests/support/algebra.hpp"

namespace inlay::test {

class LocalOnly : public testing::Test {
protected:
    void SetUp() override {
        if (world().size() > 1) GTEST_SKIP() << "batches are local";
    }
};

/// Pivots, tau or values. They start as sevens.
template <class T>
class List {
public:
    explicit List(Index size, [[maybe_unused]] bool on_host = false) : entries_({size, 1}, T(7)) {
#ifdef INLAY_WITH_CUDA_RUNTIME
        if (either() && !on_host && runtime().gpu_count() > 0) twin_.emplace(entries_);
#endif
    }
    std::span<T> span() {
        Block<T> block = entries_.block();
#ifdef INLAY_WITH_CUDA_RUNTIME
        if (twin_) block = twin_->block();
#endif
        return {block.data, std::size_t(block.rows)};
    }
    std::vector<T> result() {
#ifdef INLAY_WITH_CUDA_RUNTIME
        if (twin_) entries_ = twin_->fetched();
#endif
        RC_ASSERT(entries_.storage()[entries_.rows()] == T(7));
        return {entries_.storage().begin(), entries_.storage().begin() + entries_.rows()};
    }

private:
    Dense<T> entries_;
#ifdef INLAY_WITH_CUDA_RUNTIME
    std::optional<OnGpu<T>> twin_;
#endif
};

template <class T>
using MakeItem = std::function<Dense<T>(Index item)>;

template <class T>
MakeItem<T> random_items(Shape shape) {
    return [shape](Index item) { return Dense<T>::random(shape, 100 + item); };
}

/// Its items are strided or listed, perhaps backwards, and perhaps with gaps.
template <class T>
class Stack {
public:
    Stack(Index count, const MakeItem<T>& make) : like_(laid_out(make(0).shape())) {
        const Index lines = like_.row_major ? like_.rows : like_.cols;
        stride_ = like_.ld * lines + (either() ? 0 : 1);
        Dense<T> all({stride_ * count + 1, 1}, T(gap));
        if (between(0, 3) == 0) first_ = -std::max<Index>(0, count - 1) * (stride_ *= -1);
        for (Index i = 0; i < count; ++i) {
            const Dense<T>& one = given.emplace_back(make(i));
            one.for_each([&](Index row, Index col) { item(all, i)(row, col) = one(row, col); });
        }
        memory_.emplace(all, std::nullopt, false, either() && runtime().gpu_count() > 0);
    }

    Matrix<T> matrix(Index number) {
        return view(memory_.value().matrix().data() + first_ + number * stride_, like_.rows,
                    like_.cols, like_.ld,
                    like_.row_major ? Layout::row_major : Layout::column_major);
    }
    Batch<Matrix<T>> batch() {
        if (between(0, 3) > 0) return inlay::batch(matrix(0), std::ssize(given), stride_);
        std::vector<T*> pointers(given.size());
        for (Index i = 0; i < std::ssize(given); ++i) pointers[i] = matrix(i).data();
        return inlay::batch(matrix(0), pointers);
    }
    /// It also checks that the gaps are untouched.
    std::vector<Dense<T>> result() {
        Dense<T> all = memory_.value().result();
        std::vector<Dense<T>> found = given;
        for (Index i = 0; i < std::ssize(found); ++i) {
            const Block<T> stored = item(all, i);
            found[i].for_each([&](Index row, Index col) {
                found[i](row, col) = std::exchange(stored(row, col), T(gap));
            });
        }
        must(close(all, Dense<T>(all.shape(), T(gap))));
        return found;
    }

    std::vector<Dense<T>> given;

private:
    static constexpr float gap = 55;

    static Block<T> laid_out(Shape shape) {
        const bool row_major = either();
        const Index line = std::max<Index>(1, row_major ? shape.cols : shape.rows);
        return {nullptr, shape.rows, shape.cols, line + (either() ? 0 : 3), row_major};
    }
    Block<T> item(Dense<T>& all, Index number) const {
        Block<T> one = like_;
        one.data = &all(first_ + number * stride_, 0);
        return one;
    }

    Block<T> like_;
    Index stride_ = 0;
    Index first_ = 0;
    std::optional<Placed<T>> memory_;
};

}  // namespace inlay::test
