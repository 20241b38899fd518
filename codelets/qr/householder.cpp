#include "codelets/qr/householder.hpp"

#include <numeric>

#include "codelets/base/division.hpp"
#include "codelets/vendor/blas.hpp"

namespace inlay::codelets {
namespace {

/// Turns a column into [beta; v], where (I - tau [1; v] [1; v]^H)^H takes it to [beta; 0] for a
/// real beta. Returns tau.
template <class T>
T make_reflector(Block<T> column) {
    T& top = column(0, 0);
    const Block<T> rest = column.row_range(1, column.rows - 1);
    const Real<T> norm = blas::nrm2<T>(rest);
    if (norm == 0 && std::imag(top) == 0) return 0;
    const Real<T> beta = -std::copysign(std::hypot(std::abs(top), norm), std::real(top));
    const bool tiny = std::abs(beta) < least_safe_norm<T>;
    if (tiny || (std::isfinite(beta) && std::abs(beta) > 1 / least_safe_norm<T>)) {
        // top - beta must neither overflow nor lack a reciprocal.
        const Real<T> factor =
            tiny ? 1 / least_safe_norm<T> : std::numeric_limits<Real<T>>::epsilon() / 8;
        Scale<T>{factor}.cpu(column);
        const T tau = make_reflector(column);
        top /= factor;
        return tau;
    }
    Scale<T>{quotient(T(1), top - beta)}.cpu(rest);
    return (beta - std::exchange(top, beta)) / beta;
}

template <class T>
bool reflect_each_column(Block<T> v, Block<T> r, Block<T> t) {
    for (Index j = 0; j < v.cols; ++j) {
        const Index length = v.rows - j;
        const T tau = make_reflector(v.sub(j, j, length, 1));
        for (Index row = 0; row <= j; ++row) r(row, j) = std::exchange(v(row, j), row == j ? 1 : 0);
        t(j, j) = tau;
        if (tau == T(0)) continue;
        const T* const reflector = &v(j, j);
        const auto along_reflector = [&](Index col) {
            return std::transform_reduce(reflector, reflector + length, &v(j, col), T(0),
                                         std::plus(), [](T x, T y) { return conjugate(x) * y; });
        };
        for (Index col = j + 1; col < v.cols; ++col) {
            const T weight = conjugate(tau) * along_reflector(col);
            T* const column = &v(j, col);
            for (Index i = 0; i < length; ++i) column[i] -= weight * reflector[i];
        }
        for (Index col = 0; col < j; ++col) {
            const T weight = tau * conjugate(along_reflector(col));
            for (Index row = 0; row <= col; ++row) t(row, j) -= t(row, col) * weight;
        }
    }
    return true;
}

}  // namespace

template <class T>
void householder_qr(Block<T> v, Block<T> r, Block<T> t) {
    constexpr Index unblocked = 8;
    Scale<T>{0}.cpu(r);
    Scale<T>{0}.cpu(t);
    qr_by_halves(OnCore{}, unblocked, v, r, t, true,
                 [](bool /*needs_t*/, auto... leaf) { return reflect_each_column<T>(leaf...); });
}

#define INSTANTIATE(T) template void householder_qr(Block<T>, Block<T>, Block<T>);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::codelets
