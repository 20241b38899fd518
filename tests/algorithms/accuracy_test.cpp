// Accuracy depends neither on units nor on height. Each solver's error, judged in long double, is
// at most ten times that of the better of two LAPACKs on the same input.

#include "tests/support/algebra.hpp"

namespace inlay::test::accuracy {
namespace {

template <class T>
using Exact = std::conditional_t<is_complex<T>, std::complex<long double>, long double>;

enum class Solver {
    gesv,
    getrs,
    getri,
    gesv_mixed,
    posv,
    potri,
    posv_mixed,
    trsm,
    trtri,
    geqrf,
    gels,
    gels_wide
};
constexpr std::array solver_names{"gesv",  "getrs", "getri",      "gesv_mixed",
                                  "posv",  "potri", "posv_mixed", "trsm",
                                  "trtri", "geqrf", "gels",       "wide gels"};

/// A X = B, which is well conditioned but for its units.
template <class T>
struct Problem {
    Solver solver;
    Triangle triangle;
    Dense<T> a;
    Dense<T> b;
    std::vector<int> row_exponents;  ///< The units in which the residual is judged.
    std::string description;

    /// B, with room for a solution that is longer.
    [[nodiscard]] Dense<T> padded_b() const {
        Dense<T> padded(Shape{std::max(a.rows(), a.cols()), b.cols()});
        b.for_each([&](Index i, Index j) { padded(i, j) = b(i, j); });
        return padded;
    }
};

template <class T>
T shifted(T value, int exponent) {
    if constexpr (is_complex<T>) {
        return {std::ldexp(value.real(), exponent), std::ldexp(value.imag(), exponent)};
    } else {
        return std::ldexp(value, exponent);
    }
}

/// The exponents of two by which A's rows and columns are scaled.
struct Units {
    const char* name;
    int of_rows;
    int of_columns;
    int rows_vary_by = 0;
    int columns_vary_by = 0;
};

template <class T>
std::vector<Units> units_for() {
    constexpr int top = std::numeric_limits<Real<T>>::max_exponent - 6;
    constexpr int least_normal = std::numeric_limits<Real<T>>::min_exponent;
    constexpr int many = std::numeric_limits<Real<T>>::digits / 2;
    return {{"huge A and B", top, 0},
            {"huge A and tiny X", 0, top},
            {"tiny A and B", least_normal + 6, 0},
            {"tiny A and huge X", 0, least_normal + 6},
            {"subnormal A and B", least_normal - 4, 0},
            {"unlike rows", 0, 0, many},
            {"unlike columns", 0, 0, 0, many},
            {"unlike rows and columns", 0, 0, many, many},
            {"rows over half the range", 0, 0, top * 2 / 5},
            {"columns over half the range", 0, 0, 0, top * 2 / 5},
            {"rows at both ends", 0, 0, top - many},
            {"columns at both ends", 0, 0, 0, top - many}};
}

template <class T>
Dense<T> any_in_own_units(Solver solver, Triangle triangle) {
    using enum Solver;
    const Index n = between(20, 44);
    if (solver == posv || solver == potri || solver == posv_mixed) return any_definite<T>(n);
    if (solver == trsm || solver == trtri) return triangle_of(triangle, any_definite<T>(n));
    if (solver == geqrf || solver == gels || solver == gels_wide) {
        auto tall = any_dense<T>({between(70, 200), n / 2});
        for (Index i = 0; i < tall.cols(); ++i) tall(i, i) += 2;
        return tall.under(solver == gels_wide ? Op::transpose : Op::none);
    }
    auto q = any_dense<T>({n, n});
    oracle::Reference<T>::orgqr(q.block(), oracle::Reference<T>::geqrf(q.block()));
    // Rows of unlike size fix the order of the pivots, so that order must be a good one.
    const oracle::Factors lu = oracle::Reference<T>::getrf(Dense<T>(q).block());
    q.for_each([&](Index i, Index j) { std::swap(q(i, j), q(lu.pivots[i], j)); });
    return q.under(solver == getrs ? Op::adjoint : Op::none);
}

template <class T>
Problem<T> any_problem(Solver solver, const Units& units) {
    using enum Solver;
    const Triangle triangle = any_triangle();
    Dense<T> a = any_in_own_units<T>(solver, triangle);
    Dense<T> b = product(a, any_dense<T>({a.cols(), 4}));
    std::mt19937 bits(between(0, 1000));
    const auto exponents = [&](Index count, int middle, int spread) {
        std::vector<int> all(count);
        for (int& one : all) one = middle - spread + int(bits() % (2 * spread + 1));
        return all;
    };
    std::vector<int> rows = exponents(a.rows(), units.of_rows, units.rows_vary_by);
    std::vector<int> cols = exponents(a.cols(), units.of_columns, units.columns_vary_by);
    const bool definite = solver == posv || solver == potri || solver == posv_mixed;
    // Heavy rows come first. Otherwise any QR, and LU's pivots, would be good only by luck.
    if (!definite && solver != trsm && solver != trtri) {
        std::ranges::sort(rows, std::greater());
        std::ranges::sort(cols, std::greater());
    }
    int of_b = 0;
    if (definite) {
        for (Index i = 0; i < a.rows(); ++i) rows[i] = cols[i] = (rows[i] + cols[i]) / 2;
        of_b = (units.of_rows - units.of_columns) / 2;
    }
    a.for_each([&](Index i, Index j) { a(i, j) = shifted(a(i, j), rows[i] + cols[j]); });
    b.for_each([&](Index i, Index j) { b(i, j) = shifted(b(i, j), rows[i] + of_b); });
    const bool pivots = solver == gesv || solver == getri || solver == gesv_mixed;
    for (Index i = 1; pivots && i < a.rows(); ++i) {
        const auto other = Index(bits() % i);  // LU has to find that order again
        for (Index j = 0; j < a.cols(); ++j) std::swap(a(i, j), a(other, j));
        for (Index j = 0; j < b.cols(); ++j) std::swap(b(i, j), b(other, j));
        std::swap(rows[i], rows[other]);
    }
    const std::string description = std::string(solver_names[int(solver)]) + ", " + units.name;
    return {solver, triangle, a, b, rows, description};
}

template <class T>
Dense<Exact<T>> exactly(const Dense<T>& a) {
    Dense<Exact<T>> wide(a.shape());
    a.for_each([&](Index i, Index j) { wide(i, j) = a(i, j); });
    return wide;
}

/// As many of B's rows as A has columns take part.
template <class E>
Dense<E> exact_product(const Dense<E>& a, const Dense<E>& b) {
    Dense<E> c(Shape{a.rows(), b.cols()});
    c.for_each([&](Index i, Index j) {
        for (Index k = 0; k < a.cols(); ++k) c(i, j) += a(i, k) * b(k, j);
    });
    return c;
}

/// X from geqrf's results, with no further error.
template <class T>
Dense<Exact<T>> solved_with_qr(const Dense<T>& factors, const std::vector<T>& tau,
                               const Dense<T>& b) {
    const auto qr = exactly(factors);
    auto x = exactly(b);
    for (Index col = 0; col < x.cols(); ++col) {
        for (Index k = 0; k < qr.cols(); ++k) {
            Exact<T> weight = x(k, col);
            for (Index i = k + 1; i < qr.rows(); ++i) weight += conjugate(qr(i, k)) * x(i, col);
            weight *= conjugate(Exact<T>(tau[k]));
            x(k, col) -= weight;
            for (Index i = k + 1; i < qr.rows(); ++i) x(i, col) -= qr(i, k) * weight;
        }
        for (Index k = qr.cols() - 1; k >= 0; --k) {
            x(k, col) /= qr(k, k);
            for (Index i = 0; i < k; ++i) x(i, col) -= qr(i, k) * x(k, col);
        }
    }
    return x;
}

/// What a solver leaves.
template <class T>
struct Outcome {
    Dense<T> a;
    Dense<T> b;
    std::vector<T> tau;
    std::vector<Index> pivots{};  ///< Inlay's, from 1.
};

/// The residual's length over B's, in units of epsilon. A NaN counts as infinite.
template <class T>
double error_of(const Problem<T>& problem, const Outcome<T>& outcome) {
    using enum Solver;
    const auto b = exactly(problem.b);
    const auto x = problem.solver == geqrf ? solved_with_qr(outcome.a, outcome.tau, problem.b)
                   : problem.solver == potri
                       ? exact_product(exactly(mirrored(problem.triangle, true, outcome.a)), b)
                   : problem.solver == getri || problem.solver == trtri
                       ? exact_product(exactly(outcome.a), b)
                       : exactly(outcome.b);
    const auto reached = exact_product(exactly(problem.a), x);
    long double missed = 0;
    long double wanted = 0;
    b.for_each([&](Index i, Index j) {
        missed += std::norm(shifted(reached(i, j) - b(i, j), -problem.row_exponents[i]));
        wanted += std::norm(shifted(b(i, j), -problem.row_exponents[i]));
    });
    return std::isnan(missed) ? HUGE_VAL : double(std::sqrt(missed / wanted)) / epsilon<T>;
}

template <oracle::Library From, class T>
Outcome<T> lapacks_outcome(const Problem<T>& problem) {
    using Lapack = oracle::Reference<T, From>;
    Outcome<T> outcome{problem.a, problem.padded_b(), {}};
    if (problem.solver == Solver::getrs) outcome.a = problem.a.under(Op::adjoint);
    const Block<T> a = outcome.a.block();
    const Block<T> b = outcome.b.block();
    const char triangle = problem.triangle == Triangle::lower ? 'L' : 'U';
    switch (problem.solver) {
        case Solver::gesv:
        case Solver::gesv_mixed:
            Lapack::getrs('N', a, Lapack::getrf(a), b);
            break;
        case Solver::getrs:
            Lapack::getrs('C', a, Lapack::getrf(a), b);
            break;
        case Solver::getri:
            Lapack::getri(a, Lapack::getrf(a));
            break;
        case Solver::posv:
        case Solver::posv_mixed:
            Lapack::potrf(triangle, a);
            Lapack::potrs(triangle, a, b);
            break;
        case Solver::potri:
            Lapack::potrf(triangle, a);
            Lapack::potri(triangle, a);
            break;
        case Solver::trsm:
            Lapack::trsm('L', triangle, 'N', 'N', 1, a, b);
            break;
        case Solver::trtri:
            Lapack::trtri(triangle, a);
            break;
        case Solver::geqrf:
            outcome.tau = Lapack::geqrf(a);
            break;
        case Solver::gels:
        case Solver::gels_wide:
            Lapack::gels('N', a, b);
            break;
    }
    return outcome;
}

template <class T>
Outcome<T> own_outcome(const Problem<T>& problem, bool distributed) {
    Placed placed_a(problem.a.under(problem.solver == Solver::getrs ? Op::adjoint : Op::none),
                    distributed);
    Placed placed_b(problem.padded_b(), distributed);
    const Matrix<T> a = placed_a.matrix();
    const Matrix<T> b = placed_b.matrix();
    const Triangle triangle = problem.triangle;
    std::vector<Index> pivots(a.rows());
    std::vector<T> tau(a.cols());
    switch (problem.solver) {
        case Solver::gesv:
            gesv(runtime(), a, b, pivots);
            break;
        case Solver::getrs:
            getrf(runtime(), a, pivots);
            getrs(runtime(), Op::adjoint, a, pivots, b);
            break;
        case Solver::getri:
            getrf(runtime(), a, pivots);
            getri(runtime(), a, pivots);
            break;
        case Solver::posv:
            posv(runtime(), triangle, a, b);
            break;
        case Solver::potri:
            potrf(runtime(), triangle, a);
            potri(runtime(), triangle, a);
            break;
        case Solver::trsm:
            trsm(runtime(), Side::left, triangle, Diagonal::non_unit, 1, a, b);
            break;
        case Solver::trtri:
            trtri(runtime(), triangle, Diagonal::non_unit, a);
            break;
        case Solver::geqrf:
            geqrf(runtime(), a, tau);
            break;
        case Solver::gels:
        case Solver::gels_wide:
            gels(runtime(), a, b);
            break;
        case Solver::gesv_mixed:
        case Solver::posv_mixed:
            if constexpr (std::is_same_v<T, Wide<T>>) {
                const auto updates = Precision(between(0, 2));
                problem.solver == Solver::gesv_mixed
                    ? gesv_mixed(runtime(), a, b, updates)
                    : posv_mixed(runtime(), triangle, a, b, updates);
            }
    }
    return {placed_a.result(), placed_b.result(), tau, pivots};
}

/// Ten times the better LAPACK's error, which counts as no less than that of rounding.
template <class T, class Error>
double allowed_error(const Problem<T>& problem, Error error) {
    const double better = std::min(error(lapacks_outcome<oracle::Library::netlib>(problem)),
                                   error(lapacks_outcome<oracle::Library::installed>(problem)));
    return 10 * std::max(0.5, world().max(better));
}

template <class T>
class GridAccuracyOf : public testing::Test {};
TYPED_TEST_SUITE(GridAccuracyOf, Scalars, );

/// Returns false where LAPACK has no result, as the factors or the solution are out of range.
template <class T>
bool judge(const Problem<T>& problem) {
    SCOPED_TRACE(problem.description);
    const auto error = [&](const Outcome<T>& outcome) { return error_of(problem, outcome); };
    const double allowed = allowed_error(problem, error);
    if (allowed > 0.1 / epsilon<T>) return false;
    const Outcome<T> own = own_outcome(problem, draw_setting());
    EXPECT_LE(error(own), allowed);
    constexpr double without_underflow = 100;  // which may decide between two pivots
    if ((problem.solver == Solver::gesv || problem.solver == Solver::getri) &&
        allowed < without_underflow) {
        std::vector<Index> lapacks =
            oracle::Reference<T>::getrf(Dense<T>(problem.a).block()).pivots;
        for (Index& pivot : lapacks) ++pivot;
        EXPECT_EQ(own.pivots, lapacks);
    }
    return true;
}

// Between them, the real and the complex type of a precision meet each solver in all the units.
TYPED_TEST(GridAccuracyOf, DoesNotDependOnUnits) {
    using T = TypeParam;
    const std::vector<Units> all_units = units_for<T>();
    std::size_t drawn = 0;
    std::size_t judged = 0;
    for_all([&] {
        for (int turn = 0; turn < 2; ++turn, ++drawn) {
            const std::size_t number = drawn % solver_names.size();
            const std::size_t round =
                drawn / solver_names.size() + (is_complex<T> ? all_units.size() / 2 : 0);
            const auto solver = Solver(number);
            const bool mixed = solver == Solver::gesv_mixed || solver == Solver::posv_mixed;
            if (mixed && !std::is_same_v<T, Wide<T>>) continue;
            judged += judge(any_problem<T>(solver, all_units[(number + round) % all_units.size()]));
        }
    });
    EXPECT_GT(judged, drawn / 2);
}

/// The unknowns are 3, 4, and so on, and every entry is exact.
template <class T>
void expect_exact_fit(const char* name, Shape shape,
                      double (*entry)(Index row, Index col, Index rows)) {
    Problem<T> problem{Solver::gels, {}, Dense<T>(shape), Dense<T>(Shape{shape.rows, 1}), {}, name};
    const Block<T> a = problem.a.block();
    const Block<T> b = problem.b.block();
    a.for_each([&](Index i, Index j) {
        a(i, j) = Real<T>(entry(i, j, shape.rows));
        b(i, 0) += a(i, j) * Real<T>(j + 3);
    });
    const auto error_in = [&](const Dense<T>& x) {
        double missed = 0;
        for (Index j = 0; j < shape.cols; ++j)
            missed = std::hypot(missed, std::abs(x(j, 0) - T(Real<T>(j + 3))));
        return missed / double(shape.cols + 2) / epsilon<T>;
    };
    const double allowed =
        allowed_error(problem, [&](const Outcome<T>& outcome) { return error_in(outcome.b); });
    auto placed_a = Placed<T>::in_blocks(problem.a, 64);
    auto x = Placed<T>::in_blocks(problem.b, 64);
    use_tiles({});
    gels(runtime(), placed_a.matrix(), x.matrix());
    EXPECT_LE(error_in(x.result()), allowed) << name;
}

TEST(GridAccuracy, DoesNotDependOnHeight) {
    constexpr Index rows = 150'001;
    const auto line = [](Index row, Index col, Index /*rows*/) {
        return col == 0 ? 1 : double(row) / 0x1p17;
    };
    const auto sorted_groups = [](Index row, Index col, Index all) {
        return double(col == 0 || row * 3 / all == col);
    };
    expect_exact_fit<double>("a line", {rows, 2}, line);
    expect_exact_fit<float>("sorted groups", {rows, 3}, sorted_groups);
    expect_exact_fit<std::complex<double>>("a mean", {rows, 1}, sorted_groups);
}

}  // namespace
}  // namespace inlay::test::accuracy
