#pragma once
// Plain matrices from others, by netlib's routines, for tests to compare with.

#include "tests/support/oracle.hpp"
#include "tests/support/placed.hpp"

namespace inlay::test {

/// alpha A B + beta C. An empty C stands for zeros.
template <class T>
Dense<T> product(const Dense<T>& a, const Dense<T>& b, std::type_identity_t<T> alpha = 1,
                 std::type_identity_t<T> beta = 0, const Dense<T>& c = Dense<T>()) {
    Dense<T> sum = beta == T(0) ? Dense<T>(Shape{a.rows(), b.cols()}) : c.in_layout(false);
    oracle::Reference<T>::gemm('N', 'N', alpha, a.in_layout(false).block(),
                               b.in_layout(false).block(), beta, sum.block());
    return sum;
}

template <class T>
Dense<T> identity(Index order) {
    Dense<T> a(Shape{order, order});
    for (Index i = 0; i < order; ++i) a(i, i) = 1;
    return a;
}

template <class T>
Dense<T> top_left(const Dense<T>& a, Shape shape) {
    Dense<T> part(shape);
    part.for_each([&](Index i, Index j) { part(i, j) = a(i, j); });
    return part;
}

inline bool lies_in(Triangle triangle, Index row, Index col) {
    return row == col || (row > col) == (triangle == Triangle::lower);
}

/// One triangle of A, with `rest` in the other.
template <class T>
Dense<T> triangle_of(Triangle triangle, Dense<T> a, std::type_identity_t<T> rest = 0) {
    a.for_each([&](Index i, Index j) { a(i, j) = lies_in(triangle, i, j) ? a(i, j) : rest; });
    return a;
}

/// The triangle, with zeros in place of the other, which must still hold its NaNs.
template <class T>
Dense<T> triangle_among_nans(Triangle triangle, const Dense<T>& a) {
    a.for_each([&](Index i, Index j) {
        RC_ASSERT(lies_in(triangle, i, j) || std::isnan(std::real(a(i, j))));
    });
    return triangle_of(triangle, a);
}

template <class T>
Dense<T> mirrored(Triangle triangle, bool hermitian, Dense<T> a) {
    a.for_each([&](Index i, Index j) {
        if (hermitian && i == j) a(i, j) = std::real(a(i, j));
        if (!lies_in(triangle, i, j)) a(i, j) = hermitian ? conjugate(a(j, i)) : a(j, i);
    });
    return a;
}

/// Hermitian, with a condition number below 3.
template <class T>
Dense<T> any_definite(Index order) {
    return mirrored(Triangle::lower, true, Dense<T>::tame(order, between(0, 1000)));
}

/// Its singular values fall evenly, in their logarithms, from 1 to 1 / `condition`.
template <class T>
Dense<T> with_condition(Shape shape, double condition) {
    const auto orthonormal = [&](Index rows, Index seed) {
        auto q = Dense<T>::random({rows, shape.cols}, seed);
        oracle::Reference<T>::orgqr(q.block(), oracle::Reference<T>::geqrf(q.block()));
        return q;
    };
    Dense<T> left = orthonormal(shape.rows, 1);
    left.for_each([&](Index i, Index j) {
        left(i, j) *=
            Real<T>(std::pow(condition, -double(j) / double(std::max<Index>(1, shape.cols - 1))));
    });
    return product(left, orthonormal(shape.cols, 2));
}

/// Mostly small, and now and then beyond a codelet's leaves and the default tiles.
inline Index any_order() {
    if (between(0, 14) > 0) return between(0, 30);
    use_tiles(either() ? std::nullopt : std::optional<Index>(140));
    return world().size() > 1 ? between(31, 70) : between(130, 210);
}

inline Triangle any_triangle() {
    return Triangle(between(0, 1));
}

}  // namespace inlay::test
