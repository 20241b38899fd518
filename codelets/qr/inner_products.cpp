#include "codelets/qr/inner_products.hpp"

#include <array>
#include <vector>

#include "codelets/vendor/blas.hpp"
#include "runtime/base/crew.hpp"

namespace inlay::codelets {
namespace {

/// Kahan's step. What `sums` has no digits for stays in `terms`.
template <class T>
void move_into(Block<T> sums, Block<T> terms) {
    sums.for_each([&](Index i, Index j) {
        const T before = sums(i, j);
        sums(i, j) += terms(i, j);
        terms(i, j) -= sums(i, j) - before;
    });
}

/// A dot product of contiguous columns keeps 8 or more sums, so its runs may be this long.
constexpr Index rows_in_a_dot = 128;

/// C = alpha A^H B + beta C, where beta is 0 or 1.
template <class T>
void multiply_by_dots(const Product<T>& product, Block<const T> a, Block<const T> b, Block<T> c) {
    std::array<T, rows_in_a_dot> room{};
    const Block<T> column{room.data(), b.rows, 1, b.rows};
    for (Index j = 0; j < c.cols; ++j) {
        for (Index k = 0; k < b.rows; ++k) room[k] = b(k, j);
        for (Index i = 0; i < c.rows; ++i) {
            const T term = product.alpha * blas::dot<T>(a.sub(0, i, a.rows, 1), column);
            c(i, j) = product.beta == T(0) ? term : c(i, j) + term;
        }
    }
}

}  // namespace

template <class T>
void InnerProducts<T>::cpu(Block<const T> a, Block<const T> b, Block<T> c) const {
    // A GEMM of a few entries would spend its time on the lock of OpenBLAS's buffers.
    const bool by_dots = c.rows * c.cols <= 128;
    const Index run = by_dots ? rows_in_a_dot : std::max<Index>(64, rows_in_a_run(c));
    const Index group = (by_dots ? 2 : 16) * run;  // so many rows are added up without compensation
    Crew::divide(c.rows, [&](int /*part*/, Range own) {
        const Block<T> sums = c.row_range(own.begin, own.size());
        std::vector<T> room(a.rows > group ? sums.rows * sums.cols : 0);
        const Block<T> terms{room.data(), sums.rows, sums.cols, sums.rows};
        for (Index first = 0; first < a.rows; first += run) {
            const Index rows = std::min(run, a.rows - first);
            const Product<T> step = product(first == 0 ? 0 : 1);
            const Block<const T> of_a = a.sub(first, own.begin, rows, own.size());
            const Block<const T> of_b = b.row_range(first, rows);
            const Block<T> target = first < group ? sums : terms;
            by_dots ? multiply_by_dots(step, of_a, of_b, target)
                    : blas::gemm(step, of_a.transposed(), of_b, target);
            const Index end = first + rows;
            if (end > group && (end % group == 0 || end == a.rows)) move_into(sums, terms);
        }
    });
}

INLAY_INSTANTIATE(InnerProducts);

}  // namespace inlay::codelets
