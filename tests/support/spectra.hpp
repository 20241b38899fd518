#pragma once
// How good eigenpairs are, and the matrices that make them hard to find.

#include "tests/support/algebra.hpp"

namespace inlay::test {

template <class T>
Dense<T> any_hermitian(Index order) {
    return mirrored(Triangle::lower, true, any_dense<T>({order, order}));
}

template <class T>
double one_norm_of(const Dense<T>& a) {
    return oracle::Reference<T>::norm('1', a.in_layout(false).block());
}

/// In epsilons of T, and found in double precision.
struct EigenErrors {
    double residual;       ///< Of A Z - Z W, over the norm of A.
    double orthogonality;  ///< Of Z^H Z - I.
};

template <class T>
EigenErrors errors_of_pairs(const Dense<T>& a, const std::vector<Real<T>>& values,
                            const Dense<T>& z) {
    using W = Wide<T>;
    Dense<W> wide = a.template as<W>();
    const double largest = oracle::Reference<W>::norm('M', wide.block());
    const double unit = largest == 0 ? 1 : largest;
    wide.for_each([&](Index i, Index j) { wide(i, j) /= unit; });
    const Dense<W> vectors = z.template as<W>();
    Dense<W> scaled = vectors;
    scaled.for_each([&](Index i, Index j) { scaled(i, j) *= values[j] / unit; });
    const Dense<W> gram =
        product(vectors.under(Op::adjoint), vectors, 1, -1, identity<W>(z.cols()));
    return {one_norm_of(product(wide, vectors, 1, -1, scaled)) / std::max(1.0, one_norm_of(wide)) /
                epsilon<T>,
            one_norm_of(gram) / epsilon<T>};
}

/// The values are netlib's from number `first` on, and the errors at most ten times netlib's. Where
/// those happen to be under the root of the order, that stands for them.
template <class T>
testing::AssertionResult are_eigenpairs(const Dense<T>& a, std::vector<Real<T>> values,
                                        const Dense<T>& z, Range places) {
    if (places.empty()) return testing::AssertionSuccess();
    Dense<T> vectors = a.in_layout(false);
    const std::vector<Real<T>> expected = oracle::Reference<T>::heev(vectors.block());
    const double floor = std::sqrt(double(a.rows()));
    const double norm = std::max(std::abs(expected.front()), std::abs(expected.back()));
    for (Index i = 0; i < places.size(); ++i) {
        const double wanted = expected[places.begin + i];
        if (!(std::abs(values[i] - wanted) <= 10 * floor * epsilon<T> * norm) ||
            (i > 0 && values[i] < values[i - 1]))
            return testing::AssertionFailure()
                   << "value " << i << " is " << values[i] << ", not " << wanted;
    }
    if (z.cols() == 0) return testing::AssertionSuccess();
    const EigenErrors own = errors_of_pairs(a, values, top_left(z, {z.rows(), places.size()}));
    const EigenErrors netlibs = errors_of_pairs(a, expected, vectors);
    const std::string figures =
        fmt::format("residual {:.1f} and orthogonality {:.1f}, beside netlib's {:.1f} and {:.1f}",
                    own.residual, own.orthogonality, netlibs.residual, netlibs.orthogonality);
    return testing::AssertionResult(own.residual <= 10 * std::max(floor, netlibs.residual) &&
                                    own.orthogonality <=
                                        10 * std::max(floor, netlibs.orthogonality))
           << figures;
}

template <class T>
Dense<T> tridiagonal_of(Index order, const auto& diagonal, const auto& beside) {
    Dense<T> a(Shape{order, order});
    for (Index i = 0; i < order; ++i) {
        a(i, i) = Real<T>(diagonal(i));
        if (i > 0) a(i, i - 1) = a(i - 1, i) = Real<T>(beside(i));
    }
    return a;
}

/// Dense, with these eigenvalues but for rounding.
template <class T>
Dense<T> with_eigenvalues(Index order, const auto& value) {
    auto q = Dense<T>::random({order, order}, 5);
    oracle::Reference<T>::orgqr(q.block(), oracle::Reference<T>::geqrf(q.block()));
    Dense<T> scaled = q;
    scaled.for_each([&](Index i, Index j) { scaled(i, j) *= Real<T>(value(j)); });
    return mirrored(Triangle::lower, true, product(scaled, q.under(Op::adjoint)));
}

template <class T>
std::vector<std::pair<const char*, Dense<T>>> hard_hermitians(Index n) {
    const double eps = epsilon<T>;
    const auto random = mirrored(Triangle::lower, true, Dense<T>::random({n, n}, 3));
    const auto random_times = [&](const auto& factor) {
        Dense<T> a = random;
        a.for_each([&](Index i, Index j) { a(i, j) *= Real<T>(factor(i, j)); });
        return a;
    };
    const auto wilkinson = [](Index i) { return std::abs(10 - i % 21); };
    const auto one = [](auto... /*place*/) { return 1; };
    const double tiny = std::numeric_limits<Real<T>>::min();
    const double grade = std::pow(tiny, 0.5 / double(n));
    return {{"glued Wilkinson",
             tridiagonal_of<T>(n, wilkinson,
                               [&](Index i) { return i % 21 == 0 ? std::sqrt(eps) : 1; })},
            {"Wilkinson", tridiagonal_of<T>(
                              n, [&](Index i) { return std::abs(n / 2 - i); }, one)},
            {"Toeplitz", tridiagonal_of<T>(
                             n, [](Index) { return 2; }, [](Index) { return -1; })},
            {"nearly the identity", tridiagonal_of<T>(n, one, [&](Index) { return 10 * eps; })},
            {"clustered",
             with_eigenvalues<T>(n, [&](Index i) { return double(i % 3) + double(i) * eps; })},
            {"geometric",
             with_eigenvalues<T>(n, [&](Index i) { return std::pow(eps, double(i) / double(n)); })},
            {"low rank", with_eigenvalues<T>(n, [](Index i) { return i < 3 ? i + 1 : 0; })},
            {"ones", Dense<T>({n, n}, T(1))},
            {"zeros", Dense<T>(Shape{n, n})},
            {"diagonal", random_times([](Index i, Index j) { return i == j; })},
            {"arrow", random_times([](Index i, Index j) { return i == j || i * j == 0; })},
            {"block diagonal", random_times([&](Index i, Index j) {
                 return i / 50 != j / 50 ? 0 : i < 50 ? 1 : std::sqrt(tiny);
             })},
            {"graded down", random_times([&](Index i, Index j) { return std::pow(grade, i + j); })},
            {"graded up",
             random_times([&](Index i, Index j) { return std::pow(grade, 2 * n - i - j); })},
            {"tiny", random_times([&](Index, Index) { return 4 * tiny; })},
            {"huge", random_times([&](Index, Index) { return 1 / tiny / double(n); })}};
}

}  // namespace inlay::test
