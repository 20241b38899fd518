#include "algorithms/lu/gmres.hpp"

#include <cmath>
#include <numeric>

namespace inlay {
namespace {

double dot(const Gmres::Vector& x, const Gmres::Vector& y) {
    return std::transform_reduce(x.begin(), x.end(), y.begin(), 0.0);
}

/// Returns the length that it had. No square overflows.
double normalise(Gmres::Vector& x) {
    const double largest = largest_magnitude(x);
    if (largest == 0) return 0;
    for (double& entry : x) entry /= largest;
    const double length = std::sqrt(dot(x, x));
    for (double& entry : x) entry *= 1 / length;
    return largest * length;
}

}  // namespace

double largest_magnitude(const std::vector<double>& values) {
    double largest = 0;
    for (const double value : values) {
        if (std::isnan(value)) return value;
        largest = std::max(largest, std::abs(value));
    }
    return largest;
}

void add_multiple(std::vector<double>& y, double factor, const std::vector<double>& x) {
    for (std::size_t i = 0; i < y.size(); ++i) y[i] += factor * x[i];
}

Gmres::Gmres(Vector residual) : residual_(std::move(residual)), basis_{residual_} {
    rotated_residual_.push_back(normalise(basis_.front()));
}

void Gmres::extend(Vector preconditioned, Vector product) {
    Vector column;
    for (const Vector& earlier : basis_) {
        column.push_back(dot(product, earlier));
        add_multiple(product, -column.back(), earlier);
    }
    const double below = normalise(product);
    for (std::size_t i = 0; i < rotations_.size(); ++i) {
        const auto [c, s] = rotations_[i];
        const double upper = column[i];
        column[i] = c * upper + s * column[i + 1];
        column[i + 1] = c * column[i + 1] - s * upper;
    }
    const double diagonal = std::sqrt(column.back() * column.back() + below * below);
    const double c = column.back() / diagonal;
    const double s = below / diagonal;
    column.back() = diagonal;
    const double left = -s * rotated_residual_.back();
    rotated_residual_.back() *= c;
    rotated_residual_.push_back(left);
    for (double& entry : residual_) entry *= s * s;
    add_multiple(residual_, c * left, product);

    rotations_.emplace_back(c, s);
    triangle_.push_back(std::move(column));
    steps_.push_back(std::move(preconditioned));
    basis_.push_back(std::move(product));
}

Gmres::Vector Gmres::correction() const {
    Vector weights = rotated_residual_;
    Vector sum(residual_.size());
    for (std::size_t j = steps_.size(); j-- > 0;) {
        weights[j] /= triangle_[j][j];
        for (std::size_t i = 0; i < j; ++i) weights[i] -= triangle_[j][i] * weights[j];
        add_multiple(sum, weights[j], steps_[j]);
    }
    return sum;
}

}  // namespace inlay
