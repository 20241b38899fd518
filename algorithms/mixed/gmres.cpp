#include "algorithms/mixed/gmres.hpp"

#include <cmath>
#include <numeric>

#include "runtime/base/scalar.hpp"

namespace inlay {
namespace {

/// y^H x
template <class W>
W dot(const std::vector<W>& x, const std::vector<W>& y) {
    return std::transform_reduce(x.begin(), x.end(), y.begin(), W(0), std::plus(),
                                 [](W a, W b) { return a * conjugate(b); });
}

/// Returns the length that it had. No square overflows.
template <class W>
double normalise(std::vector<W>& x) {
    const double largest = largest_magnitude(x);
    if (largest == 0) return 0;
    for (W& entry : x) entry /= largest;
    const double length = std::sqrt(std::real(dot(x, x)));
    for (W& entry : x) entry *= 1 / length;
    return largest * length;
}

}  // namespace

template <class W>
Gmres<W>::Gmres(Vector residual) : residual_(std::move(residual)), basis_{residual_} {
    rotated_residual_.push_back(normalise(basis_.front()));
}

template <class W>
void Gmres<W>::extend(Vector preconditioned, Vector product) {
    Vector column;
    for (const Vector& earlier : basis_) {
        column.push_back(dot(product, earlier));
        add_multiple(product, -column.back(), earlier);
    }
    const double below = normalise(product);
    for (std::size_t i = 0; i < rotations_.size(); ++i) {
        const auto [c, s] = rotations_[i];
        const W upper = column[i];
        column[i] = conjugate(c) * upper + s * column[i + 1];
        column[i + 1] = c * column[i + 1] - s * upper;
    }
    const double diagonal = std::sqrt(std::norm(column.back()) + below * below);
    const W c = column.back() / diagonal;
    const double s = below / diagonal;
    column.back() = diagonal;
    const W left = -s * rotated_residual_.back();
    rotated_residual_.back() *= conjugate(c);
    rotated_residual_.push_back(left);
    for (W& entry : residual_) entry *= s * s;
    add_multiple(residual_, conjugate(c) * left, product);

    rotations_.emplace_back(c, s);
    triangle_.push_back(std::move(column));
    steps_.push_back(std::move(preconditioned));
    basis_.push_back(std::move(product));
}

template <class W>
Gmres<W>::Vector Gmres<W>::correction() const {
    Vector weights = rotated_residual_;
    Vector sum(residual_.size());
    for (std::size_t j = steps_.size(); j-- > 0;) {
        weights[j] /= triangle_[j][j];
        for (std::size_t i = 0; i < j; ++i) weights[i] -= triangle_[j][i] * weights[j];
        add_multiple(sum, weights[j], steps_[j]);
    }
    return sum;
}

template class Gmres<double>;
template class Gmres<std::complex<double>>;

}  // namespace inlay
