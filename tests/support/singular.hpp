#pragma once
// How good a singular value decomposition is, and the matrices that make it hard to find.

#include "tests/support/spectra.hpp"

namespace inlay::test {

/// Of Z^H Z - I, in epsilons.
template <class T>
double loss_of_orthogonality(const Dense<T>& z) {
    const auto wide = z.template as<Wide<T>>();
    return one_norm_of(product(wide.under(Op::adjoint), wide, 1, -1, identity<Wide<T>>(z.cols()))) /
           epsilon<T>;
}

template <class T>
struct Decomposed {
    std::vector<Real<T>> values;
    Dense<T> u;
    Dense<T> vh;

    static Decomposed by_netlib(Dense<T> a) {
        const Index steps = std::min(a.rows(), a.cols());
        Decomposed found{{}, Dense<T>(Shape{a.rows(), steps}), Dense<T>(Shape{steps, a.cols()})};
        a = a.in_layout(false);
        found.values = oracle::Reference<T>::svd(a.block(), found.u.block(), found.vh.block());
        return found;
    }

    /// Of A V - U S and A^H U - V S over the norm of A, in epsilons, for the pairs that are there.
    [[nodiscard]] double residual(const Dense<T>& a) const {
        using W = Wide<T>;
        const Index pairs = std::min(u.cols(), vh.rows());
        const double unit = values.empty() || values[0] == 0 ? 1 : values[0];
        Dense<W> wide = a.template as<W>();
        wide.for_each([&](Index i, Index j) { wide(i, j) /= unit; });
        const auto left = top_left(u, {a.rows(), pairs}).template as<W>();
        const auto right = top_left(vh, {pairs, a.cols()}).under(Op::adjoint).template as<W>();
        const auto of_side = [&](const Dense<W>& matrix, const Dense<W>& x, Dense<W> y) {
            y.for_each([&](Index i, Index j) { y(i, j) *= values[j] / unit; });
            return one_norm_of(product(matrix, x, 1, -1, y)) / std::max(1.0, one_norm_of(matrix));
        };
        return (of_side(wide, right, left) + of_side(wide.under(Op::adjoint), left, right)) /
               epsilon<T>;
    }
    [[nodiscard]] double orthogonality() const {
        return loss_of_orthogonality(u) + loss_of_orthogonality(vh.under(Op::adjoint));
    }

    /// The values are netlib's, and the errors at most ten times netlib's. Where those happen to be
    /// under the root of the order, that stands for them.
    [[nodiscard]] testing::AssertionResult is_of(const Dense<T>& a) const {
        const Decomposed netlibs = by_netlib(a);
        const double floor = std::sqrt(double(std::max(a.rows(), a.cols())));
        for (std::size_t i = 0; i < netlibs.values.size(); ++i) {
            const double wanted = netlibs.values[i];
            if (!(std::abs(values[i] - wanted) <= 10 * floor * epsilon<T> * netlibs.values[0]) ||
                values[i] < 0 || (i > 0 && values[i] > values[i - 1]))
                return testing::AssertionFailure()
                       << "value " << i << " is " << values[i] << ", not " << wanted;
        }
        const std::array errors{residual(a), orthogonality(), netlibs.residual(a),
                                netlibs.orthogonality()};
        return testing::AssertionResult(errors[0] <= 10 * std::max(floor, errors[2]) &&
                                        errors[1] <= 10 * std::max(floor, errors[3]))
               << fmt::format(
                      "residual {:.1f} and orthogonality {:.1f}, beside netlib's {:.1f} and {:.1f}",
                      errors[0], errors[1], errors[2], errors[3]);
    }
};

/// The hard Hermitian matrices have hard singular values too. These are added to them.
template <class T>
std::vector<std::pair<const char*, Dense<T>>> hard_squares(Index n) {
    const auto of_entries = [&](const auto& entry) {
        Dense<T> a = Dense<T>::random({n, n}, 4);
        a.for_each([&](Index i, Index j) { a(i, j) = T(entry(i, j, a(i, j))); });
        return a;
    };
    using R = Real<T>;
    const auto bidiagonal = [&](const auto& diagonal, R beside) {
        return of_entries([&](Index i, Index j, T) {
            return i == j ? R(diagonal(i)) : i + 1 == j ? beside : 0;
        });
    };
    const double grade = std::pow(epsilon<T>, 3 / double(n));
    auto all = hard_hermitians<T>(n);
    all.insert(
        all.end(),
        {{"nearly the identity, bidiagonal",
          bidiagonal([](Index) { return 1; }, R(10 * epsilon<T>))},
         {"a Jordan block", bidiagonal([](Index) { return 0; }, 1)},
         {"bidiagonal with some zeros", bidiagonal([](Index i) { return i % 7; }, 1)},
         {"one tiny value", bidiagonal([](Index) { return 0.25; }, 1)},
         {"Kahan", of_entries([](Index i, Index j, T) {
              return R(i > j ? 0 : std::pow(0.96, i) * (i == j ? 1 : -0.28));
          })},
         {"a triangle", of_entries([](Index i, Index j, T entry) { return i < j ? T(0) : entry; })},
         {"zero rows and columns", of_entries([](Index i, Index j, T entry) {
              return i % 5 == 0 || j % 3 == 0 ? T(0) : entry;
          })},
         {"graded columns",
          of_entries([&](Index, Index j, T entry) { return entry * R(std::pow(grade, j)); })},
         {"graded rows",
          of_entries([&](Index i, Index, T entry) { return entry * R(std::pow(grade, n - i)); })},
         {"a cycle", of_entries([&](Index i, Index j, T) { return R((i + 1) % n == j); })}});
    return all;
}

}  // namespace inlay::test
