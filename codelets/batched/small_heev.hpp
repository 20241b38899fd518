#pragma once
// A small Hermitian eigenproblem on a core: reflectors make it tridiagonal, and the implicit QL
// iteration makes that diagonal.

#include <limits>
#include <numeric>

#include "codelets/batched/padded.hpp"

namespace inlay::codelets::padded {

template <class T, int Bytes>
class SmallHeev {
public:
    using R = Real<T>;

    explicit SmallHeev(Index order)
        : order_(order),
          a_(order, order),
          z_(order, order),
          spare_(2, order),
          taus_(order),
          diagonal_(order),
          beside_(order),
          ascending_(order) {}

    /// From all of an A whose largest entry is near 1. The vectors replace it, if they are wanted.
    /// Returns false if the iteration does not end.
    bool solve(Block<T> a, R* values, bool vectors) {
        a_.load_columns(a);
        make_tridiagonal();
        if (vectors) form_q();
        if (!iterate(vectors)) return false;
        std::iota(ascending_.begin(), ascending_.end(), 0);
        std::ranges::sort(ascending_, {}, [&](Index i) { return diagonal_[i]; });
        for (Index i = 0; i < order_; ++i) {
            values[i] = R(diagonal_[ascending_[i]]);
            if (vectors) std::copy_n(z_[ascending_[i]], order_, &a(0, i));
        }
        return true;
    }

private:
    static constexpr double epsilon = std::numeric_limits<R>::epsilon() / 2;
    /// Beside a norm of 1 it is nothing, and its square is a normal number.
    static constexpr double negligible = epsilon * epsilon;

    /// Column j becomes the whole of its reflector, with zeros above.
    T make_reflector(Index j) {
        T* const v = a_[j];
        diagonal_[j] = std::real(v[j]);
        std::fill_n(v, j + 1, T(0));
        const Wide<T> top = v[j + 1];
        double tail = 0;
        for (Index i = j + 2; i < order_; ++i) tail += std::norm(Wide<T>(v[i]));
        beside_[j] = std::real(top);
        if (tail + std::norm(std::imag(top)) < negligible * negligible) return 0;
        const double beta = -std::copysign(std::sqrt(tail + std::norm(top)), std::real(top));
        divide(v, j + 2, order_, T(top - beta));
        v[j + 1] = 1;
        beside_[j] = beta;
        return T((beta - top) / beta);
    }

    /// Each step is A -= v w^H + w v^H, where w = tau A v - |tau|^2 (v^H A v) v / 2.
    void make_tridiagonal() {
        T* const w = spare_[0];
        for (Index j = 0; j + 1 < order_; ++j) {
            const T tau = taus_[j] = make_reflector(j);
            if (tau == T(0)) continue;
            const T* const v = a_[j];
            std::fill_n(w, spare_.pitch(), T(0));
            subtract_lines(
                w, a_, {j + 1, order_}, [&](Index k) { return -times(tau, v[k]); }, j + 1, order_);
            T along_v = 0;
            for (Index i = j + 1; i < order_; ++i) along_v += times(conjugate(w[i]), v[i]);
            subtract_multiple<Bytes>(w, times(tau, along_v) / R(2), v, j + 1, order_);
            for (Index col = j + 1; col < order_; ++col) {
                subtract_multiple<Bytes>(a_[col], conjugate(w[col]), v, j + 1, order_);
                subtract_multiple<Bytes>(a_[col], conjugate(v[col]), w, j + 1, order_);
            }
        }
        diagonal_[order_ - 1] = std::real(a_[order_ - 1][order_ - 1]);
        beside_[order_ - 1] = 0;
    }

    /// Q's rows are the lines while the reflectors are applied, and then its columns.
    void form_q() {
        std::fill_n(z_[0], order_ * z_.pitch(), T(0));
        for (Index i = 0; i < order_; ++i) z_[i][i] = 1;
        T* const sum = spare_[1];
        for (Index j = order_ - 2; j >= 0; --j) {
            if (taus_[j] == T(0)) continue;
            const T* const v = a_[j];
            std::fill_n(sum, spare_.pitch(), T(0));
            subtract_lines(
                sum, z_, {j + 1, order_}, [&](Index k) { return -conjugate(v[k]); }, j + 1, order_);
            for (Index row = j + 1; row < order_; ++row)
                subtract_multiple<Bytes>(z_[row], times(taus_[j], v[row]), sum, j + 1, order_);
        }
        for (Index i = 0; i < order_; ++i) {
            for (Index k = 0; k < i; ++k) std::swap(z_[i][k], z_[k][i]);
        }
    }

    bool iterate(bool vectors) {
        constexpr Index sweeps_for_a_value = 30;
        Index sweeps_left = sweeps_for_a_value * order_;
        const auto splits_at = [&](Index i) {
            const double neighbours = std::abs(diagonal_[i]) + std::abs(diagonal_[i + 1]);
            return std::abs(beside_[i]) <= epsilon * neighbours / 2 + negligible;
        };
        for (Index first = 0; first < order_;) {
            Index last = first;
            while (last + 1 < order_ && !splits_at(last)) ++last;
            if (last == first) {
                ++first;
                continue;
            }
            if (sweeps_left-- == 0) return false;
            sweep(first, last, vectors);
        }
        return true;
    }

    /// From the bottom of an unreduced block to its top, with Wilkinson's shift.
    void sweep(Index first, Index last, bool vectors) {
        double* const d = diagonal_.data();
        double* const e = beside_.data();
        const double gap = (d[first + 1] - d[first]) / (2 * e[first]);
        const double shift =
            d[first] - e[first] / (gap + std::copysign(std::sqrt(gap * gap + 1), gap));
        double kept = d[last] - shift;
        double sine = 1;
        double cosine = 1;
        double moved = 0;
        for (Index i = last - 1; i >= first; --i) {
            const double bulge = sine * e[i];
            const double left = cosine * e[i];
            const double squares = bulge * bulge + kept * kept;
            const double length = squares > 1e-290 ? std::sqrt(squares) : std::hypot(bulge, kept);
            e[i + 1] = length;
            sine = length == 0 ? 0 : bulge / length;
            cosine = length == 0 ? 1 : kept / length;
            const double below = d[i + 1] - moved;
            const double mixed = (d[i] - below) * sine + 2 * cosine * left;
            moved = sine * mixed;
            d[i + 1] = below + moved;
            kept = cosine * mixed - left;
            if (vectors) rotate(z_[i], z_[i + 1], R(cosine), R(sine));
        }
        d[first] -= moved;
        e[first] = kept;
        e[last] = 0;
    }

    void rotate(T* x, T* y, R cosine, R sine) const {
        using V = Vector<T, Bytes>;
        for (Index i = 0; i < order_; i += V::size) {
            const V of_x = V::at(x + i);
            const V of_y = V::at(y + i);
            V{cosine * of_x.parts - sine * of_y.parts}.store(x + i);
            V{sine * of_x.parts + cosine * of_y.parts}.store(y + i);
        }
    }

    Index order_;
    Lines<T, Bytes> a_;
    Lines<T, Bytes> z_;
    Lines<T, Bytes> spare_;
    std::vector<T> taus_;
    std::vector<double> diagonal_;
    std::vector<double> beside_;
    std::vector<Index> ascending_;
};

}  // namespace inlay::codelets::padded
