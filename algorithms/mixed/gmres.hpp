#pragma once

#include <cmath>
#include <complex>
#include <utility>
#include <vector>

namespace inlay {

/// NaN if any entry is.
template <class W>
double largest_magnitude(const std::vector<W>& values) {
    double largest = 0;
    for (const W value : values) {
        if (std::isnan(std::abs(value))) return std::abs(value);
        largest = std::max(largest, std::abs(value));
    }
    return largest;
}

/// y += factor x
template <class W>
void add_multiple(std::vector<W>& y, std::type_identity_t<W> factor, const std::vector<W>& x) {
    for (std::size_t i = 0; i < y.size(); ++i) y[i] += factor * x[i];
}

/// One cycle of flexible GMRES for A d = r. Its user applies A and the preconditioner, which need
/// not be linear, as a solve in FP32 is not.
template <class W>
class Gmres {
public:
    using Vector = std::vector<W>;

    /// `residual` is not zero.
    explicit Gmres(Vector residual);

    /// What to precondition next.
    [[nodiscard]] const Vector& direction() const { return basis_.back(); }
    /// Takes in the preconditioned direction, and A times that.
    void extend(Vector preconditioned, Vector product);

    [[nodiscard]] Vector correction() const;
    /// r - A d, by a recurrence: it drifts from the true one near FP64's limit.
    [[nodiscard]] const Vector& residual() const { return residual_; }

private:
    Vector residual_;
    std::vector<Vector> basis_;
    std::vector<Vector> steps_;
    std::vector<Vector> triangle_;  // by columns: the Hessenberg matrix, once rotated
    std::vector<std::pair<W, double>> rotations_;
    Vector rotated_residual_;
};

}  // namespace inlay
