#pragma once
// Householder's QR of a tall panel, with a few products in place of a pass for each column.
//
// A leaf of the panel is [A1; A2], with A1 square. If A2 = Q2 R2 for a Q2 with orthonormal columns,
// then the short stack [A1; R2] has the same R and T as the leaf. Where the stack's reflectors are
// [V1; V2], the leaf's are [V1; Q2 V2]. R2 is the Cholesky factor of A2^H A2. That is as accurate
// as Householder's only for a well-conditioned A2, so this is checked first. A leaf that fails is
// halved, and a single column needs only its norm.

#include "codelets/cholesky/factor_cholesky.hpp"
#include "codelets/qr/householder.hpp"

namespace inlay::codelets {

/// The memory that `TallQr` needs, in entries, for leaves of this width.
struct TallQrRoom {
    Index width;
    Index chunk_rows;  ///< How many are multiplied at a time.

    [[nodiscard]] Index on_host() const { return 7 * width * width; }
    [[nodiscard]] Index on_device() const { return (chunk_rows + width) * width; }
};

/// The runner can reach the host's room. `InnerProducts` may overwrite the device's.
template <class T, class Runner>
class TallQr {
public:
    TallQr(const Runner& run, TallQrRoom room, T* on_host, T* on_device)
        : run_(run), room_(room), on_host_(on_host), on_device_(on_device) {}

    void factor(Block<T> v, Block<T> r, Block<T> t, bool needs_t) {
        run_(Scale<T>{0}, r);
        run_(Scale<T>{0}, t);
        qr_by_halves(run_, room_.width, v, r, t, needs_t,
                     [this](bool /*needs_t*/, auto... leaf) { return factor_leaf(leaf...); });
        run_.wait();
    }

private:
    enum Square { leaf_r, leaf_t, gram, first_factor, last_factor, stack };

    [[nodiscard]] Block<T> host(Square place, Index order) const {
        return {on_host_ + place * room_.width * room_.width, order, order, order};
    }
    [[nodiscard]] Block<T> device_square(Index order) const {
        return {on_device_, order, order, order};
    }
    void copy(Block<const T> from, Block<T> to) const {
        run_(Copy<T>::all_of({to.rows, to.cols}), from, to);
    }

    bool factor_leaf(Block<T> v, Block<T> r, Block<T> t) {
        const Index n = v.cols;
        const bool is_short = v.rows <= 2 * room_.width;
        const Index kept = is_short ? v.rows : n;
        const Index height = is_short ? v.rows : 2 * n;
        const Block<T> stacked{host(stack, n).data, height, n, height};
        const Block<T> rest = v.row_range(kept, v.rows - kept);
        const Block<T> in_place_of_rest = stacked.row_range(kept, height - kept);

        copy(v.row_range(0, kept), stacked.row_range(0, kept));
        if (is_short) run_.wait();
        if (!is_short && !compress(rest, in_place_of_rest)) return false;
        householder_qr(stacked, host(leaf_r, n), host(leaf_t, n));
        copy(host(leaf_r, n), r);
        copy(host(leaf_t, n), t);
        copy(stacked.row_range(0, kept), v.row_range(0, kept));
        if (is_short) return true;
        Trsm<T>{Triangle::upper, Diagonal::non_unit}.cpu(host(last_factor, n), in_place_of_rest);
        multiply_in_place(rest, in_place_of_rest);
        return true;
    }

    /// Finds R2, and leaves A2 as Q2 times the last factor. Otherwise A2 keeps its values, but for
    /// rounding.
    bool compress(Block<T> a, Block<T> r) {
        // The columns, scaled to length 1, have a least singular value whose square is above these.
        constexpr Real<T> for_one_pass = 0.25;
        const Real<T> for_two_passes = std::sqrt(std::numeric_limits<Real<T>>::epsilon());
        const Block<T> first = host(first_factor, a.cols);
        const Block<T> last = host(last_factor, a.cols);
        find_gram(a);
        if (factor_gram(for_one_pass, last)) {
            factor_gram(0, last);
            Copy<T>::all_of({r.rows, r.cols}).cpu(last, r);
            return true;
        }
        if (a.cols == 1) return compress_column(a, r(0, 0), last(0, 0));
        if (is_zero(a)) {
            Scale<T>{0}.cpu(r);
            last.for_each([&](Index i, Index j) { last(i, j) = i == j ? 1 : 0; });
            return true;
        }
        if (!factor_gram(for_two_passes, first)) return false;
        factor_gram(0, first);
        copy(first, device_square(a.cols));
        run_(Trsm<T>{Triangle::lower, Diagonal::non_unit}, device_square(a.cols).transposed(),
             a.transposed());
        find_gram(a);
        if (!factor_gram(for_one_pass, last)) {
            multiply_in_place(a, first);
            return false;
        }
        factor_gram(0, last);
        Gemm<T>{{1, 0}}.cpu(last, first, r);
        return true;
    }

    /// A column whose squares overflow or underflow is first scaled, by a power of two.
    bool compress_column(Block<T> a, T& r, T& last) {
        const auto step = std::ldexp(Real<T>(1), std::ilogb(least_safe_norm<T>) / 2);
        const auto square = [&] { return std::real(host(gram, 1)(0, 0)); };
        const Real<T> factor = square() < 1 ? 1 / step : step;
        int steps = 0;
        for (; steps < 2 && !is_safe(square()); ++steps) {
            run_(Scale<T>{factor}, a);
            find_gram(a);
        }
        last = r = std::sqrt(square());
        for (; steps > 0; --steps) r /= factor;
        if (last == T(0)) last = 1;
        return true;
    }

    /// As in a triangular or banded matrix. Its squares may only have underflowed, so they are
    /// found again at a scale where none does.
    bool is_zero(Block<T> a) {
        const auto has_no_squares = [&] {
            for (Index i = 0; i < a.cols; ++i) {
                if (host(gram, a.cols)(i, i) != T(0)) return false;
            }
            return true;
        };
        if (!has_no_squares()) return false;
        using Limits = std::numeric_limits<Real<T>>;
        const Real<T> shrink = std::sqrt(Limits::min()) * Limits::epsilon() * Limits::epsilon();
        run_(Scale<T>{1 / shrink}, a);
        find_gram(a);
        if (has_no_squares()) return true;
        run_(Scale<T>{shrink}, a);
        find_gram(a);
        return false;
    }

    static bool is_safe(Real<T> square) {
        return square > least_safe_norm<T> && square < 1 / least_safe_norm<T>;
    }

    void find_gram(Block<T> a) {
        run_(InnerProducts<T>{}, a, a, host(gram, a.cols));
        run_.wait();
    }

    /// The upper Cholesky factor of the Gram matrix, less this share of its diagonal, if it has
    /// one.
    bool factor_gram(Real<T> shift, Block<T> factor) const {
        const Block<T> squares = host(gram, factor.rows);
        factor.for_each([&](Index i, Index j) { factor(i, j) = i <= j ? squares(i, j) : T(0); });
        for (Index i = 0; i < factor.rows; ++i) {
            const Real<T> square = std::real(squares(i, i));
            if (!is_safe(square)) return false;
            factor(i, i) = square * (1 - shift);
        }
        FactorCholesky<T>{}.cpu(factor.transposed());
        for (Index i = 0; i < factor.rows; ++i) {
            if (!is_positive(factor(i, i))) return false;
        }
        return true;
    }

    void multiply_in_place(Block<T> a, Block<const T> on_right) {
        copy(on_right, device_square(a.cols));
        const Index most_rows = room_.chunk_rows * (room_.width / a.cols);
        for (Index first = 0; first < a.rows; first += most_rows) {
            const Block<T> rows = a.row_range(first, std::min(most_rows, a.rows - first));
            const Block<T> chunk{on_device_ + room_.width * room_.width, rows.rows, a.cols,
                                 most_rows};
            copy(rows, chunk);
            run_(Gemm<T>{{1, 0}}, chunk, device_square(a.cols), rows);
        }
    }

    Runner run_;
    TallQrRoom room_;
    T* on_host_;
    T* on_device_;
};

}  // namespace inlay::codelets
