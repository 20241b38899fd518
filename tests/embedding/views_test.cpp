// Views of Eigen's matrices and of mdspans. Eigen is slow to compile, so these have a program of
// their own.

#include <gtest/gtest.h>

#include <Eigen/Core>
#include <array>
#include <vector>
#include <version>

#include "inlay/strided.hpp"

#ifdef __cpp_lib_mdspan
#include <mdspan>
namespace spans = std;
#elif __has_include(<cuda/std/mdspan>)
#include <cuda/std/array>
#include <cuda/std/mdspan>
namespace spans = cuda::std;
#else
#define NO_MDSPAN
#endif

namespace inlay {
namespace {

template <class T>
concept Viewable = requires(T&& matrix) {
    view(std::forward<T>(matrix));
};

/// The view is one that routines accept, and each of its entries is at the address that is given.
template <class T>
void expect_entries(const ConstMatrix<T>& matrix, Index rows, Index cols, auto address) {
    const bool by_rows = matrix.untyped().layout == Layout::row_major;
    ASSERT_EQ(matrix.rows(), rows);
    ASSERT_EQ(matrix.cols(), cols);
    EXPECT_GE(matrix.ld(), std::max<Index>(1, by_rows ? cols : rows));
    for (Index i = 0; i < rows; ++i)
        for (Index j = 0; j < cols; ++j)
            EXPECT_EQ(matrix.data() + (by_rows ? i * matrix.ld() + j : j * matrix.ld() + i),
                      address(i, j));
}

void expect_same(auto&& dense) {
    expect_entries(view(dense), dense.rows(), dense.cols(),
                   [&](Index i, Index j) { return &dense(i, j); });
}

TEST(EigenView, HasTheSameEntries) {
    Eigen::MatrixXd a(7, 5);
    Eigen::Matrix<std::complex<float>, 3, 4, Eigen::RowMajor> z;
    expect_same(a);
    expect_same(a.block(1, 2, 4, 3));
    expect_same(a.block(1, 2, 0, 3));
    expect_same(a.block(1, 2, 4, 3).transpose());
    expect_same(a.row(2));
    expect_same(a.col(2));
    expect_same(a.diagonal());
    expect_same(Eigen::Ref<Eigen::MatrixXd>(a.rightCols(2)));
    expect_same(z);
    expect_same(z.col(1));
}

TEST(EigenView, RefusesGapsBothWays) {
    std::array<double, 64> entries{};
    const Eigen::Map<Eigen::MatrixXd, 0, Eigen::Stride<8, 2>> gaps(entries.data(), 4, 4);
    EXPECT_THROW(view(gaps), Error);
}

using Dense = Eigen::MatrixXd;
static_assert(std::same_as<decltype(view(std::declval<Dense&>().row(0))), Matrix<double>>);
static_assert(
    std::same_as<decltype(view(std::declval<const Dense&>().row(0))), ConstMatrix<double>>);
static_assert(!Viewable<Dense> && !Viewable<Eigen::MatrixXi&>);
static_assert(!Viewable<decltype(std::declval<Dense&>() + std::declval<Dense&>())> &&
              !Viewable<decltype(std::declval<Dense&>().reverse())>);
static_assert(!Viewable<decltype(std::declval<Eigen::MatrixXcd&>().adjoint())>);

#ifndef NO_MDSPAN
template <class Layout, class T = double>
using Span = spans::mdspan<T, spans::dextents<int, 2>, Layout>;

void expect_same_span(auto span) {
    expect_entries(view(span), span.extent(0), span.extent(1),
                   [&](Index i, Index j) { return span.data_handle() + span.mapping()(i, j); });
}

Span<spans::layout_stride> strided(double* data, int rows, int cols, int down, int across) {
    return {data, {spans::dextents<int, 2>(rows, cols), spans::array{down, across}}};
}

TEST(MdspanView, HasTheSameEntries) {
    std::vector<double> entries(200);
    double* const data = entries.data();
    for (const int rows : {0, 1, 5}) {
        for (const int cols : {0, 1, 3}) {
            expect_same_span(Span<spans::layout_left>(data, rows, cols));
            expect_same_span(Span<spans::layout_right, const double>(data, rows, cols));
            expect_same_span(strided(data, rows, cols, 1, 9));
            expect_same_span(strided(data, rows, cols, 9, 1));
        }
    }
    expect_same_span(strided(data, 5, 1, 2, 20));
    expect_entries(view(spans::mdspan(data, 6)), 6, 1, [&](Index i, Index) { return data + i; });
    EXPECT_THROW(view(strided(data, 5, 3, 2, 20)), Error);
}

static_assert(
    std::same_as<decltype(view(Span<spans::layout_left, const float>())), ConstMatrix<float>>);
static_assert(!Viewable<spans::mdspan<double, spans::dextents<int, 3>>>);
#endif

}  // namespace
}  // namespace inlay
