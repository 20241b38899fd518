#include "tests/support/stack.hpp"

namespace inlay::test {
namespace {

/// A batch of up to two dimensions, in one array.
template <class T>
struct Items {
    Items(Shape item_shape, std::vector<Index> batch_dims, bool on_gpu)
        : shape(item_shape),
          dims(std::move(batch_dims)),
          row_major(between(0, 3) == 0),
          ld(std::max<Index>(1, row_major ? shape.cols : shape.rows) + (either() ? 0 : 2)),
          stride(ld * (row_major ? shape.rows : shape.cols) + between(0, 1)),
          before(any_dense<T>({stride * dims[0] * dims[1] + 1, 1})),
          memory(before, {}, false, on_gpu) {}

    Batch<Matrix<T>> any_batch() {
        T* const data = memory.matrix().data();
        const Matrix<T> first = view(data, shape.rows, shape.cols, ld,
                                     row_major ? Layout::row_major : Layout::column_major);
        if (dims[0] != 1 || either()) return batch(first, dims, {stride * dims[1], stride});
        if (either()) return batch(first, dims[1], stride);
        std::vector<T*> pointers(dims[1]);
        for (Index i = 0; i < dims[1]; ++i) pointers[i] = data + i * stride;
        return batch(first, pointers);
    }
    template <class Entry>
    Block<Entry> item(Dense<Entry>& array, Index i, Index j) const {
        return {&array(0, 0) + (i % dims[0] * dims[1] + j % dims[1]) * stride, shape.rows,
                shape.cols, ld, row_major};
    }

    Shape shape;
    std::vector<Index> dims;
    bool row_major;
    Index ld;
    Index stride;
    Dense<T> before;
    Placed<T> memory;
};

template <class T>
Dense<T> dense_of(Block<T> block) {
    Dense<T> dense(Shape{block.rows, block.cols});
    dense.for_each([&](Index i, Index j) { dense(i, j) = block(i, j); });
    return dense;
}

template <class In, class Out>
void expect_batches_to_match_blas(double tolerance) {
    using Exact = Wide<Out>;
    for_all([&] {
        draw_setting();
        const bool on_gpu = either() && runtime().gpu_count() > 0;
        const std::vector<Index> dims{either() ? 1 : between(0, 3), between(0, either() ? 4 : 90)};
        const auto any_dims = [&] {
            return std::vector{between(0, 3) == 0 ? 1 : dims[0], between(0, 3) == 0 ? 1 : dims[1]};
        };
        Items<In> a({between(0, 12), between(0, 12)}, any_dims(), on_gpu);
        Items<In> b({a.shape.cols, between(0, 12)}, any_dims(), on_gpu);
        Items<Out> c({a.shape.rows, b.shape.cols}, dims, on_gpu);
        const auto alpha = float(between(0, 5));
        const auto beta = float(between(0, 2));
        gemm(runtime(), alpha, a.any_batch(), b.any_batch(), beta, c.any_batch());
        auto left = a.before.template as<Exact>();
        auto right = b.before.template as<Exact>();
        auto expected = c.before.template as<Exact>();
        for (Index i = 0; i < dims[0] * dims[1]; ++i) {
            const auto item = [&](const auto& items, auto& array) {
                return items.item(array, i / dims[1], i % dims[1]);
            };
            Dense<Exact> product = dense_of(item(c, expected));
            oracle::Reference<Exact>::gemm('N', 'N', alpha, dense_of(item(a, left)).block(),
                                           dense_of(item(b, right)).block(), beta, product.block());
            product.for_each(
                [&](Index row, Index col) { item(c, expected)(row, col) = product(row, col); });
        }
        must(close(c.memory.result().template as<Exact>(), expected, tolerance));
    });
}

using Batches = LocalOnly;
using GridBatches = Batches;

TEST_F(GridBatches, MatchBlasInEveryForm) {
    expect_batches_to_match_blas<double, double>(1e-14);
    expect_batches_to_match_blas<float, float>(1e-5);
    expect_batches_to_match_blas<std::complex<float>, std::complex<float>>(1e-5);
    expect_batches_to_match_blas<Half, Half>(1e-2);
    expect_batches_to_match_blas<BFloat16, float>(1e-5);
}

TEST_F(GridBatches, MayHaveMoreItemsThanACudaGrid) {
    using T = std::complex<double>;
    constexpr Index count = 70001;
    const T shared(0, 2);
    const std::vector<T> a(count, T(0, 3));
    std::vector<T> c(count);
    gemm(runtime(), 1, batch(view(a.data(), 1, 1, 1).adjoint(), count, 1),
         batch(view(&shared, 1, 1, 1), count, 0), 0, batch(view(c.data(), 1, 1, 1), count, 1));
    EXPECT_EQ(std::count(c.begin(), c.end(), T(6)), count);
}

TEST_F(Batches, MismatchesAndOverlapsAreRefusedUnwritten) {
    std::vector<double> x(100, 1);
    const auto items = [&](Index at, std::vector<Index> dims, std::vector<Index> strides) {
        return batch(view(&x[at], 2, 2, 2), dims, strides);
    };
    const auto multiplying = [](auto a, auto c) { return [=] { gemm(runtime(), 1, a, a, 0, c); }; };
    EXPECT_THAT(multiplying(items(0, {3}, {4}), items(50, {2, 4}, {16, 4})),
                throws_saying("A is [3], and does not broadcast to C's [2, 4]"));
    EXPECT_THAT(multiplying(items(0, {3}, {4}), items(50, {3}, {0})),
                throws_saying("of C overlaps item"));
    EXPECT_THAT(multiplying(items(0, {3}, {4}), items(11, {3}, {4})),
                throws_saying("item 0 of C overlaps item 2 of"));
    EXPECT_THAT(multiplying(items(0, {-1}, {4}), items(50, {-1}, {4})),
                throws_saying("cannot be [-1]"));
    EXPECT_THAT(x, testing::Each(1));
}

TEST_F(Batches, AListIsRefusedExactlyIfAnOutputSharesAnEntry) {
    for_all([] {
        std::vector<double> x(120);
        std::vector<int> reads(x.size());
        std::vector<int> writes(x.size());
        const Index count = between(2, 4);
        const auto any_list = [&](std::vector<int>& uses) {
            const Index ld = between(2, 9);
            std::vector<double*> pointers;
            for (Index item = 0; item < count; ++item) {
                const Index at = between(0, 100);
                pointers.push_back(&x[at]);
                for (const Index entry : {at, at + 1, at + ld, at + ld + 1}) ++uses[entry];
            }
            return batch(view(x.data(), 2, 2, ld), pointers);
        };
        const auto a = any_list(reads);
        const auto c = any_list(writes);
        const auto apart = [](int written, int read) {
            return written == 0 || written + read == 1;
        };
        const auto multiply = [&] { gemm(runtime(), 1, a, a, 0, c); };
        RC_ASSERT(testing::Value(multiply, throws_saying("overlaps")) !=
                  std::ranges::equal(writes, reads, apart));
    });
}

}  // namespace
}  // namespace inlay::test
