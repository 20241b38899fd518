#include "codelets/entrywise/hpl_generator.hpp"
#include "drivers/hpl/report.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/spread.hpp"

namespace inlay::test {
namespace {

driver::Problem problem_of(Index order, Index width, const ProcessGrid& grid,
                           bool weighted = false) {
    driver::Arrangement shares{grid, std::vector(grid.rows(), 1.0), std::vector(grid.cols(), 1.0)};
    if (weighted) shares.row_weights.front() = shares.col_weights.back() = 3;
    return {order, width, width, shares};
}

struct Expected {
    Index order;
    double a_infinity, a_one, x_max, x_one, b_max;
    std::vector<Index> first_pivots;
};

void expect_solution(const driver::Problem& problem, const Expected& expected) {
    const ProcessGrid& grid = problem.arrangement.grid;
    SCOPED_TRACE(testing::Message() << "N " << problem.order << ", NB " << problem.width << ", "
                                    << grid.rows() << "x" << grid.cols());
    driver::HplSystem system(engine(), problem);
    std::vector<Index> pivots = system.solve().pivots.get().rows;
    pivots.resize(expected.first_pivots.size());
    if (grid.contains(world().rank())) {
        EXPECT_EQ(pivots, expected.first_pivots);
    }
    const driver::Check check = system.check();
    EXPECT_TRUE(check.passes(16));
    EXPECT_NEAR(check.a_infinity, expected.a_infinity, 1e-6);
    EXPECT_NEAR(check.a_one, expected.a_one, 1e-6);
    EXPECT_NEAR(check.x_max, expected.x_max, 1e-6);
    EXPECT_NEAR(check.x_one, expected.x_one, 1e-6);
    EXPECT_NEAR(check.b_max, expected.b_max, 1e-6);
}

Expected by_reference(Index order) {
    using Reference = oracle::Reference<double>;
    Dense<double> system({order, order + 1}, 0.0);
    codelets::GenerateHpl<double>{Range{0, order}, 0, order}.cpu(system.block());
    const Block<double> a = system.block().sub(0, 0, order, order);
    const Block<double> x = system.block().sub(0, order, order, 1);
    Expected expected{
        order, Reference::norm('I', a), Reference::norm('1', a), 0, 0, Reference::norm('M', x), {}};
    expected.first_pivots = Reference::getrf(system.block()).pivots;
    Reference::trsm('L', 'U', 'N', 'N', 1, a, x);
    expected.x_max = Reference::norm('M', x);
    expected.x_one = Reference::norm('1', x);
    return expected;
}

// What netlib HPL 2.3 gives.
TEST(GridHpl, PivotsAndNormsAreNetlibs) {
    const std::vector<Expected> netlib{
        {4, 1.243941, 1.288330, 0.701295, 1.951949, 0.475330, {3, 3, 2, 3}},
        {100, 28.570778, 27.783704, 2.775421, 77.951231, 0.493970, {8, 29, 94, 7, 93, 7, 52, 52}},
        {1000,
         262.773468,
         263.865287,
         11.351297,
         2619.625251,
         0.499776,
         {207, 619, 617, 396, 358, 729, 312, 879}}};
    for (const ProcessGrid& grid : grids()) {
        for (const Expected& expected : netlib) {
            for (const bool weighted : {false, true}) {
                expect_solution(problem_of(expected.order, expected.order / 7 + 1, grid, weighted),
                                expected);
            }
        }
    }
}

TEST(GridHpl, OrdersAroundABlocksEdgeMatchLapack) {
    for (const ProcessGrid& grid : grids()) {
        for (const Index order : {0, 1, 31, 32, 33, 65}) {
            expect_solution(problem_of(order, 32, grid), by_reference(order));
        }
    }
}

TEST(GridHpl, ACorruptedOrNanSolutionPrintsFailed) {
    for (const double damage : {1e-6, not_a_number}) {
        driver::HplSystem system(engine(), problem_of(100, 16, grids().front()));
        system.solve();
        visit_entries<Mode::readwrite>(system.solution(), [&](double& entry, Index row, Index) {
            if (row == 57) entry += damage;
        });
        health::Run run{};
        run.set_check(system.check(), 16);
        const std::string text = hpl::format_run(run, true, 0, 0);
        EXPECT_THAT(text, testing::HasSubstr(" ...... FAILED\n||Ax-b||_oo  . . ."));
        EXPECT_THAT(text,
                    testing::HasSubstr(
                        "\n||A||_oo . . . . . . . . . . . . . . . . . . . =          28.570778\n"));
    }
}

TEST(GridHpl, MxpSolvesEitherSystemThoughItNeverStoresIt) {
    using Reference = oracle::Reference<double>;
    constexpr Index n = 90;
    for (const auto method : {driver::Method::mxp_dominant, driver::Method::mxp_scaled}) {
        Dense<double> expected({n, n + 1}, 0.0);
        codelets::GenerateHpl<double>{Range{0, n}, 0, n}.cpu(expected.block());
        const Block<double> a = expected.block().sub(0, 0, n, n);
        for (Index i = 0; i < n; ++i) {
            a(i, i) = method == driver::Method::mxp_scaled
                          ? a(i, i) + std::sqrt(n)
                          : Reference::norm('I', a.row_range(i, 1)) - std::abs(a(i, i));
        }
        const double a_one = Reference::norm('1', a);
        const double a_infinity = Reference::norm('I', a);
        const Block<double> x = expected.block().sub(0, n, n, 1);
        Reference::getrf(expected.block());
        Reference::trsm('L', 'U', 'N', 'N', 1, a, x);
        for (const ProcessGrid& grid : grids()) {
            driver::Problem problem = problem_of(n, 16, grid, true);
            problem.method = method;
            driver::HplSystem system(engine(), problem);
            const Refinement refinement = system.solve().refinement.value();
            EXPECT_TRUE(refinement.converged);
            EXPECT_LE(refinement.iterations, 8);  // with wrong factors, GMRES would take dozens
            const driver::Check check = system.check();
            EXPECT_TRUE(check.passes(16));
            EXPECT_NEAR(check.a_one, a_one, 1e-12);
            EXPECT_NEAR(check.a_infinity, a_infinity, 1e-12);
            EXPECT_NEAR(check.x_one, Reference::norm('1', x), 1e-13);
        }
    }
}

TEST(HplGenerator, JumpsPastTwoToThe32) {
    constexpr Index order = 100000;
    EXPECT_EQ(codelets::HplSequence(order - 1, order - 1, order).next(), -0.24228602679786548);
    EXPECT_EQ(codelets::HplSequence(0, order, order).next(), -0.009483352915936938);
}

}  // namespace
}  // namespace inlay::test
