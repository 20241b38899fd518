#pragma once

#include "codelets/stacks/transfer_items.hpp"

namespace inlay::codelets {

/// The info of an item whose reciprocal condition number, in the 1-norm, is under T's rounding.
constexpr Index ill_conditioned = 2;

/// Cholesky's factor is the lower one. A triangle is its own.
enum class Factored { lu, cholesky, triangle };

/// What the items of a system are judged by.
struct SystemDemands {
    Completion completion;
    Factored factored;
    SafeSizes safe;
};

/// Reports each system as 0, doubtful or ill-conditioned. The factors go by columns. `largest` has
/// A's largest part over B's. The workspace holds a column for each item.
template <class T>
struct JudgeSystems {
    SystemDemands demands;

    void cpu(BatchWorker on, Items<const T> a, Items<const T> factors,
             Items<const double> largest) const;
    void cuda(BatchWorker on, Items<const T> a, Items<const T> factors,
              Items<const double> largest) const;
};

namespace stacks {

/// Hager's estimate, from a random start. It ends as soon as the verdict is plain, which is after
/// one solve for most matrices.
template <class S>
struct ConditionEstimate {
    /// A random vector's component along the worst direction is under the reciprocal of this once
    /// in so many times. A solve with the adjoint leaves the square root of the error.
    static constexpr double after_one_solve = 1e4;
    static constexpr double after_two_solves = 1e2;
    static constexpr int rounds = 2;
    static constexpr double limit =
        2 / (sizeof(decltype(real_part(S()))) == sizeof(float) ? FLT_EPSILON : DBL_EPSILON);

    SystemDemands demands;
    Items<const S> a;
    Items<const S> factors;
    Items<const double> largest;
    Items<S> columns;
    Report report;

    template <class Team>
    INLAY_HOST_DEVICE void operator()(const Team& team, Index item) const {
        const Index info = verdict(team, item);
        if (team.rank == 0) report(item, info);
    }

    template <class Team>
    [[nodiscard]] INLAY_HOST_DEVICE Index verdict(const Team& team, Index item) const {
        const double* const sizes = largest[item].data;
        if (!demands.safe.include(sizes[0]) || !demands.safe.include(sizes[1])) return doubtful;
        const Block<const S> t = factors[item];
        for (int i = 0; demands.factored == Factored::cholesky && i < order(); ++i) {
            if (!(real_part(t(i, i)) > 0)) return doubtful;
        }
        if (std::isnan(sizes[0]) || has_large_determinant(t, sizes[0])) return 0;

        // With vectors of this size, neither they nor the solutions leave the range.
        const double unit = std::sqrt(sizes[0]);
        S* const x = columns[item].data;
        const double probed = solved_length(team, t, x, [&](int i) { return unit * random(i); });
        if (2 * order() * unit * probed * after_one_solve < limit) return 0;

        const double norm = one_norm(team, a[item]) / unit;
        double condition = 0;
        for (int round = 0; round < rounds; ++round) {
            for (int i = team.rank; i < order(); i += team.size) {
                const double size = modulus(x[i]);
                const auto [re, im] = parts_of(x[i]);
                x[i] = from_parts<S>(size == 0 ? Parts<double>{unit, 0}
                                               : Parts<double>{re / size * unit, im / size * unit});
            }
            solve(team, t, x, true);
            if (!std::isfinite(length(team, x))) return doubtful;
            Largest steepest{0, 0, 0};
            for (int i = team.rank; i < order(); i += team.size)
                steepest.challenge({modulus(x[i]), i, i});
            steepest = team.best(steepest);
            if (norm * steepest.size * after_two_solves < limit) return 0;
            const double found =
                solved_length(team, t, x, [&](int i) { return i == steepest.row ? unit : 0; });
            if (!std::isfinite(found)) return doubtful;
            condition = std::fmax(condition, norm * found);
        }
        return condition <= limit ? 0 : ill_conditioned;
    }

    [[nodiscard]] INLAY_HOST_DEVICE int order() const { return int(factors.rows()); }

    /// The bound cond2(A) < 2 (|A|_F / sqrt(n))^n / |det A|
    /// is good enough for most tiny matrices, and needs only the diagonal.
    [[nodiscard]] INLAY_HOST_DEVICE bool has_large_determinant(Block<const S> t,
                                                               double size) const {
        constexpr int most_useful_order = 20;
        constexpr double for_rounding = 100;
        constexpr bool is_real = std::is_floating_point_v<S>;
        if (order() > most_useful_order) return false;
        const double scale = 1 / (size * std::sqrt((is_real ? 1.0 : 4.0) * order()));
        double product = 1;
        for (int i = 0; i < order(); ++i) {
            const double pivot = abs1(t.data[i * (t.ld + 1)]);
            product *= scale * (demands.factored == Factored::cholesky ? pivot * pivot : pivot);
        }
        return 2 * order() * for_rounding < limit * product;
    }

    /// In (-2, 2), with no linear relation among neighbours.
    INLAY_HOST_DEVICE static double random(int i) {
        unsigned bits = unsigned(i + 1) * 0x9e3779b9U;
        bits = (bits ^ bits >> 16) * 0x85ebca6bU;
        bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
        const double fraction = (bits >> 1) * 0x1p-31;
        return (bits >> 16 & 1) != 0 ? 0.5 + 1.5 * fraction : -0.5 - 1.5 * fraction;
    }

    template <class Team>
    [[nodiscard]] INLAY_HOST_DEVICE double one_norm(const Team& team, Block<const S> given) const {
        const Completion& completion = demands.completion;
        Largest widest{0, 0, 0};
        for (int col = team.rank; col < order(); col += team.size) {
            double sum = 0;
            for (int row = 0; row < order(); ++row) {
                if (completion.keeps(row, col)) {
                    const S entry = given(row, col);
                    sum += modulus(row == col ? completion.mirror().on_diagonal(entry) : entry);
                } else if (completion.mirrors()) {
                    sum += modulus(given(col, row));
                }
            }
            widest.challenge({sum, col, col});
        }
        return team.best(widest).size;
    }

    template <class Team>
    INLAY_HOST_DEVICE double length(const Team& team, const S* x) const {
        double sum = 0;
        for (int i = team.rank; i < order(); i += team.size) sum += modulus(x[i]);
        return team.sum(sum);
    }

    template <class Team, class Entry>
    INLAY_HOST_DEVICE double solved_length(const Team& team, Block<const S> t, S* x,
                                           const Entry& entry) const {
        for (int i = team.rank; i < order(); i += team.size) x[i] = from_parts<S>({entry(i), 0});
        solve(team, t, x, false);
        return length(team, x);
    }

    /// The swaps change no norm, and are left out.
    template <class Team>
    INLAY_HOST_DEVICE void solve(const Team& team, Block<const S> t, S* x, bool adjoint) const {
        const Factored form = demands.factored;
        team.meet();
        for (int turn = 0; turn < (form == Factored::triangle ? 1 : 2); ++turn) {
            const bool lower = form == Factored::lu         ? (turn == 0) != adjoint
                               : form == Factored::triangle ? demands.completion.kept == Kept::lower
                                                            : true;
            substitute(team, t, x, lower, form == Factored::lu && lower,
                       form == Factored::cholesky ? turn == 1 : adjoint);
        }
    }

    template <class Team>
    INLAY_HOST_DEVICE void substitute(const Team& team, Block<const S> t, S* __restrict__ x,
                                      bool lower, bool unit, bool adjoint) const {
        for (int step = 0; step < order(); ++step) {
            const int j = lower != adjoint ? step : order() - 1 - step;
            const S* __restrict__ const column = t.data + j * t.ld;
            const int begin = (lower ? j + 1 : 0) + team.rank;
            const int end = lower ? order() : j;
            const S reciprocal = unit ? S(1) : S(1) / (adjoint ? conjugated(column[j]) : column[j]);
            S found = x[j];
            if (adjoint) {
                S sum(0);
                for (int i = begin; i < end; i += team.size)
                    sum = minus_product(sum, conjugated(column[i]), x[i]);
                found = found + team.sum(sum);
            }
            found = found * reciprocal;
            team.meet();
            if (team.rank == 0) x[j] = found;
            if (!adjoint) {
                for (int i = begin; i < end; i += team.size)
                    x[i] = minus_product(x[i], column[i], found);
            }
            team.meet();
        }
    }
};

}  // namespace stacks
}  // namespace inlay::codelets
