#pragma once
// Bunch and Kaufman's factors of small items, and SciPy's form of such factors.

#include "codelets/stacks/team.hpp"

namespace inlay::codelets {

struct LdlForm {
    Triangle triangle = Triangle::lower;
    bool hermitian = true;
};

/// sytrf or hetrf, a column at a time. The other triangle is its workspace.
template <class T>
struct FactorItemsLdl {
    LdlForm form;

    void cpu(BatchWorker on, Items<T> a, Items<Index> pivots) const;
    void cuda(BatchWorker on, Items<T> a, Items<Index> pivots) const;
};

/// Makes those factors into L, with A = L D L^H or L D L^T. L's rows are a triangle when they are
/// taken in the order of `rows`, which count from 0.
template <class T>
struct UnpackItemsLdl {
    LdlForm form;

    void cpu(BatchWorker on, Items<const Index> pivots, Items<T> a, Items<T> d,
             Items<Index> rows) const;
    void cuda(BatchWorker on, Items<const Index> pivots, Items<T> a, Items<T> d,
              Items<Index> rows) const;
};

namespace stacks {

/// With rows and columns counted in the order of their elimination, each triangle is a lower one.
template <class S>
struct InOrder {
    Block<S> a;
    bool backwards;

    [[nodiscard]] INLAY_HOST_DEVICE int order() const { return int(a.rows); }
    /// It is its own inverse.
    [[nodiscard]] INLAY_HOST_DEVICE int at(int k) const { return backwards ? order() - 1 - k : k; }
    INLAY_HOST_DEVICE S& operator()(int i, int j) const { return a(at(i), at(j)); }
};

template <class S>
struct LdlFactoring {
    LdlForm form;
    Items<S> items;
    Items<Index> pivots;

    struct Pivot {
        int size;
        int partner;
    };

    template <class Team>
    INLAY_HOST_DEVICE void operator()(const Team& team, Index item) const {
        const InOrder<S> a{items[item], form.triangle == Triangle::upper};
        for (int k = 0; k < a.order();) {
            const Pivot pivot = choose(team, a, k);
            const int last = k + pivot.size - 1;
            team.meet();
            if (pivot.partner != last) swap(team, a, k, last, pivot.partner);
            if (team.rank == 0) {
                for (int i = k; i <= last; ++i) {
                    a(i, i) = mirror().on_diagonal(a(i, i));
                    pivots[item].data[a.at(i)] =
                        (i == k && i == last ? 1 : -1) * (a.at(pivot.partner) + 1);
                }
            }
            team.meet();
            eliminate(team, a, k, last);
            k = last + 1;
        }
    }

    [[nodiscard]] INLAY_HOST_DEVICE Mirror mirror() const { return {form.hermitian}; }

    template <class Team>
    [[nodiscard]] INLAY_HOST_DEVICE Largest largest_in_column(const Team& team, const InOrder<S>& a,
                                                              int first, int col) const {
        Largest largest = Largest::none();
        for (int i = first + team.rank; i < a.order(); i += team.size) {
            if (i != col) largest.challenge({abs1(i > col ? a(i, col) : a(col, i)), a.at(i), i});
        }
        return team.best(largest);
    }

    template <class Team>
    [[nodiscard]] INLAY_HOST_DEVICE Pivot choose(const Team& team, const InOrder<S>& a,
                                                 int k) const {
        const double diagonal = abs1(mirror().on_diagonal(a(k, k)));
        const Largest below = largest_in_column(team, a, k, k);
        if (!(diagonal < ldl::alpha * below.size)) return {1, k};
        const double in_row = largest_in_column(team, a, k, below.row).size;
        if (diagonal > 0 && diagonal >= ldl::alpha * below.size * (below.size / in_row))
            return {1, k};
        const double other = abs1(mirror().on_diagonal(a(below.row, below.row)));
        return {other >= ldl::alpha * in_row ? 1 : 2, below.row};
    }

    /// Rows and columns p < q, from column `first` on.
    template <class Team>
    INLAY_HOST_DEVICE void swap(const Team& team, const InOrder<S>& a, int first, int p,
                                int q) const {
        for (int i = first + team.rank; i < a.order(); i += team.size) {
            S& one = i < p ? a(p, i) : a(i, p);
            S& other = i == p ? a(q, q) : i < q ? a(q, i) : i == q ? one : a(i, q);
            const Mirror crossing{form.hermitian && i > p && i <= q};
            const S moved = crossing(one);
            one = crossing(other);
            other = moved;
        }
        team.meet();
    }

    /// The pivots' rows, above the diagonal, keep their columns as they were.
    template <class Team>
    INLAY_HOST_DEVICE void eliminate(const Team& team, const InOrder<S>& a, int k, int last) const {
        const int end = a.order();
        if (last == k) {
            const Divisor<S> divide(abs1(a(k, k)) == 0 ? S(1) : a(k, k));
            for (int i = k + 1 + team.rank; i < end; i += team.size) {
                a(k, i) = mirror()(a(i, k));
                a(i, k) = divide(a(i, k));
            }
        } else {
            const ldl::PairDivisor<S> divide(a(k, k), a(last, k), a(last, last), mirror());
            for (int i = last + 1 + team.rank; i < end; i += team.size) {
                const S x = a(i, k);
                const S y = a(i, last);
                a(k, i) = mirror()(x);
                a(last, i) = mirror()(y);
                a(i, k) = divide.first(x, y);
                a(i, last) = divide.second(x, y);
            }
        }
        for (int col = k; col <= last; ++col) {
            team.meet();
            for (int i = last + 1; i < end; ++i) {
                const S multiplier = a(i, col);
                for (int j = last + 1 + team.rank; j <= i; j += team.size)
                    a(i, j) = minus_product(a(i, j), multiplier, a(col, j));
            }
        }
        team.meet();
    }
};

/// A unit is a column of an item. D is made for all before any column of L is.
template <class S>
struct LdlUnpacking {
    LdlForm form;
    Items<const Index> pivots;
    Items<S> factors;
    Items<S> blocks;
    Items<Index> rows;
    bool makes_d;

    template <class Team>
    INLAY_HOST_DEVICE void operator()(const Team& /*team*/, Index unit) const {
        const Index item = unit / factors.cols();
        const InOrder<S> a{factors[item], form.triangle == Triangle::upper};
        const int col = a.at(int(unit - item * factors.cols()));
        const Index* const swaps = pivots[item].data;
        const auto is_paired = [&](int k) { return swaps[a.at(k)] < 0; };
        int run = 0;
        while (run <= col && is_paired(col - run)) ++run;
        const int mate = run == 0 ? col : run % 2 == 1 ? col + 1 : col - 1;
        if (makes_d) {
            const InOrder<S> d{blocks[item], a.backwards};
            const Mirror mirror{form.hermitian};
            for (int i = 0; i < a.order(); ++i) d(i, col) = S(0);
            d(mate, col) = mate < col ? mirror(a(col, mate)) : a(mate, col);
            d(col, col) = mirror.on_diagonal(a(col, col));
            return;
        }
        for (int i = 0; i < col; ++i) a(i, col) = S(0);
        a(mate, col) = S(0);
        a(col, col) = S(1);
        int one = col;
        for (int k = mate > col ? mate : col; k >= 0; k -= is_paired(k) ? 2 : 1) {
            const int partner = a.at(int(std::abs(swaps[a.at(k)]) - 1));
            if (partner == k) continue;
            const S moved = a(k, col);
            a(k, col) = a(partner, col);
            a(partner, col) = moved;
            one = one == k ? partner : one == partner ? k : one;
        }
        rows[item].data[a.at(col)] = a.at(one);
    }
};

}  // namespace stacks
}  // namespace inlay::codelets
