#pragma once
// The steps of FactorLdl, which a crew of cores and a GPU's thread blocks both follow.
//
// No entry moves until the panel ends: a swap changes only a row's place. So A is only read
// meanwhile, each worker writes just its own rows, and they meet once for each column that is
// tried.

#include <climits>

#include "codelets/ldl/factor_ldl.hpp"
#include "codelets/ldl/pivot_block.hpp"

namespace inlay::codelets::ldl {

constexpr double alpha = 0.6403882032022076;  // (1 + sqrt(17)) / 8 bounds the growth best

/// A column's largest entry off the diagonal.
struct alignas(16) Largest {
    double size;
    int place;
    int row;

    INLAY_HOST_DEVICE static Largest none() { return {0, INT_MAX, 0}; }
    /// Ties go to the first place, as in LAPACK. A NaN never wins.
    INLAY_HOST_DEVICE void challenge(const Largest& other) {
        if (other.size > size || (other.size == size && other.place < place)) *this = other;
    }
};

/// A column of A that is brought up to date, to be tried as a pivot.
struct Trial {
    int done;    ///< The columns of L that it takes in.
    int column;  ///< As it is stored.
    int slot;    ///< Where it is kept. Three take turns, as a worker may still read the last two.
};

template <class S>
struct Tried {
    S diagonal;
    Largest largest;
};

/// A block of D that has been chosen. Each row takes it in at the start of the next trial.
template <class S>
struct Step {
    int first = 0;
    int size = 0;
    int partner = 0;  ///< The place that its last row is swapped with.
    int slot = 0;     ///< Of its first column. A second has the next one.
    bool is_zero = false;
    Divisor<S> single{};
    PairDivisor<S> pair{};

    [[nodiscard]] INLAY_HOST_DEVICE int end() const { return first + size; }
};

/// Its `Workers` have:
///
///   holders             room for an int for each column of L. A GPU's blocks each have their own.
///   once(work)          does `work` for each such copy
///   each(m, n, work)    shares out `work(i, j)`, and returns when all have finished
///   attempt(trial, step)  for each row i, calls `take_in(step, i)`, and gives `keep` its `entry`
///                       less its row of L times the `weight`s. All then get the `Tried`.
template <class S>
class Panel {
public:
    template <class T>
    Panel(const FactorLdl<T>& codelet, Block<S> a, Block<S> work, Block<int> table)
        : a_(a),
          work_(work),
          table_(table),
          width_(codelet.width),
          depth_(int(codelet.depth())),
          first_row_(codelet.first_row),
          continues_(codelet.continues),
          backwards_(codelet.triangle == Triangle::upper),
          mirror_{codelet.hermitian} {}

    template <class Workers>
    INLAY_HOST_DEVICE void factor(Workers& workers) const {
        const int first = continues_ && table_(at(0), LdlTable::pivot) != 0 ? 1 : 0;
        workers.each(rows(), 1, [&](Index i, Index /*col*/) { prepare(int(i)); });
        workers.once([&] {
            for (int k = 0; k < depth_; ++k) workers.holders[k] = at(k);
        });
        Step<S> step{first};
        for (int slot = 0; step.end() < width_;) step = choose(workers, step, slot);
        workers.each(rows(), 1, [&](Index i, Index /*col*/) { take_in(step, int(i)); });

        const int end = step.end();
        workers.each(rows(), end, [&](Index i, Index k) { move_in_rest(int(i), int(k), end); });
        workers.each(end, 2 * depth_, [&](Index k, Index j) { move_in_work(int(k), int(j), end); });
        workers.each(rows(), end, [&](Index i, Index k) {
            if (k >= first && at(int(i)) >= k) a_(i, at(int(k))) = factors(int(i), int(k));
        });
    }

    [[nodiscard]] INLAY_HOST_DEVICE int rows() const { return int(a_.rows); }
    [[nodiscard]] INLAY_HOST_DEVICE S& l(int i, int k) const {
        return work_.data[i + k * work_.ld];
    }
    [[nodiscard]] INLAY_HOST_DEVICE S& tried(int i, int slot) const {
        return l(i, 3 * depth_ + slot % slots);
    }
    [[nodiscard]] Block<const S> rows_of_l(Range range, const Trial& trial) const {
        return work_.sub(range.begin, 0, range.size(), trial.done);
    }

    /// Of the whole matrix, as it was when the panel began.
    [[nodiscard]] INLAY_HOST_DEVICE S entry(int i, int j) const {
        const bool stored = at(i) >= at(j);
        const S found = a_(stored ? i : j, stored ? j : i);
        return stored ? found : mirror_(found);
    }

    /// The trial's row of W, whose own worker may not yet have taken in the last step.
    [[nodiscard]] INLAY_HOST_DEVICE S weight(const Trial& trial, const Step<S>& last, int k) const {
        const bool is_new = k >= last.first && k < last.end();
        return is_new ? mirror_(tried(trial.column, last.slot + k - last.first))
                      : w(trial.column, k);
    }

    /// Keeps row i's entry of the column that is tried.
    INLAY_HOST_DEVICE void keep(const Trial& trial, int i, S value, Largest& largest) const {
        const int its = place(i);
        if (at(its) < trial.done) {
            value = S(0);
        } else if (i == trial.column) {
            value = mirror_.on_diagonal(value);
        } else {
            largest.challenge({abs1(value), its, i});
        }
        tried(i, trial.slot) = value;
    }

    /// Makes the step's swap, and finds row i's multipliers.
    INLAY_HOST_DEVICE void take_in(const Step<S>& step, int i) const {
        if (step.size == 0) return;
        const int last = at(step.end() - 1);
        const int before = place(i);
        const int its = before == last ? step.partner : before == step.partner ? last : before;
        const S x = tried(i, step.slot);
        const S y = step.size == 2 ? tried(i, step.slot + 1) : x;
        place(i) = its;
        const bool is_below = at(its) >= step.end();
        const auto store = [&](int k, S value, S multiplier) {
            l(i, k) = multiplier;
            w(i, k) = mirror_(value);
            factors(its, k) = is_below ? multiplier : value;
        };
        if (step.size == 1) {
            store(step.first, x, step.single(x));
        } else {
            store(step.first, x, step.pair.first(x, y));
            store(step.first + 1, y, step.pair.second(x, y));
        }
        if (is_below || at(its) < step.first) return;
        table_(its, LdlTable::pivot) = (step.size == 1 ? 1 : -1) * (first_row_ + step.partner + 1);
        table_(its, LdlTable::is_zero) = int(step.is_zero);
    }

private:
    static constexpr int slots = 3;

    /// The place that is eliminated k-th, and the other way round.
    [[nodiscard]] INLAY_HOST_DEVICE int at(int k) const { return backwards_ ? rows() - 1 - k : k; }
    [[nodiscard]] INLAY_HOST_DEVICE int& place(int i) const {
        return table_.data[i + LdlTable::place * table_.ld];
    }
    /// L D, conjugated if A is Hermitian.
    [[nodiscard]] INLAY_HOST_DEVICE S& w(int i, int k) const { return l(i, depth_ + k); }
    /// As LAPACK stores them: each column has the swaps up to its own, and none of the later ones.
    [[nodiscard]] INLAY_HOST_DEVICE S& factors(int i, int k) const { return l(i, 2 * depth_ + k); }

    /// The first and the last column of L may go unused.
    INLAY_HOST_DEVICE void prepare(int i) const {
        place(i) = i;
        l(i, 0) = w(i, 0) = l(i, width_) = w(i, width_) = S(0);
        if (at(i) == width_) table_(i, LdlTable::pivot) = 0;
        // The imaginary part may hold anything, and cuBLAS's update multiplies it by zero.
        if (!continues_) a_(i, i) = mirror_.on_diagonal(a_(i, i));
    }

    template <class Workers>
    INLAY_HOST_DEVICE Step<S> choose(Workers& workers, const Step<S>& last, int& slot) const {
        const int k = last.end();
        Step<S> step{k, 1, at(k), slot};
        const Tried<S> own = workers.attempt({k, workers.holders[k], slot}, last);
        slot = (slot + 1) % slots;
        const double diagonal = abs1(own.diagonal);
        const double in_column = own.largest.size;
        step.is_zero = std::isnan(diagonal) || (diagonal == 0 && in_column == 0);
        if (step.is_zero) return step;
        S pivot = own.diagonal;
        if (diagonal < alpha * in_column) {
            const S below = tried(own.largest.row, step.slot);
            const Tried<S> other = workers.attempt({k, own.largest.row, slot}, Step<S>{k});
            slot = (slot + 1) % slots;
            // The row has the column's largest entry too, but for rounding.
            const double in_row = std::fmax(other.largest.size, in_column);
            if (diagonal == 0 || !(diagonal >= alpha * in_column * (in_column / in_row))) {
                step.partner = own.largest.place;
                if (abs1(other.diagonal) >= alpha * in_row) {
                    pivot = other.diagonal;
                    step.slot += 1;
                } else {
                    step.size = 2;
                    step.pair = {own.diagonal, below, other.diagonal, mirror_};
                }
                workers.once([&] {
                    if (const int later = at(step.partner); later < depth_)
                        workers.holders[later] = workers.holders[step.end() - 1];
                });
            }
        }
        if (step.size == 1) step.single = Divisor<S>(pivot);
        return step;
    }

    // Only rows of the panel's top go to places below it, so neither of these moves reads what
    // another writes.

    /// The entry of row i in the column that was k-th.
    INLAY_HOST_DEVICE void move_in_rest(int i, int k, int end) const {
        const int col = place(at(k));
        const int row = place(i);
        if (at(col) < end || at(row) < end || at(i) < k) return;
        const S value = a_(i, at(k));
        if (at(row) >= at(col)) {
            a_(row, col) = value;
        } else {
            a_(col, row) = mirror_(value);
        }
    }

    /// In L and W, entry j of the row that was k-th.
    INLAY_HOST_DEVICE void move_in_work(int k, int j, int end) const {
        if (const int row = place(at(k)); at(row) >= end) l(row, j) = l(at(k), j);
        l(at(k), j) = S(0);
    }

    Block<S> a_;
    Block<S> work_;
    Block<int> table_;
    int width_;
    int depth_;
    int first_row_;
    bool continues_;
    bool backwards_;
    Mirror mirror_;
};

}  // namespace inlay::codelets::ldl
