#pragma once

#include <utility>
#include <vector>

namespace inlay {

/// NaN if any entry is.
double largest_magnitude(const std::vector<double>& values);
/// y += factor x
void add_multiple(std::vector<double>& y, double factor, const std::vector<double>& x);

/// One cycle of flexible GMRES for A d = r. Its user applies A and the preconditioner, which need
/// not be linear, as a solve in FP32 is not.
class Gmres {
public:
    using Vector = std::vector<double>;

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
    std::vector<std::pair<double, double>> rotations_;
    Vector rotated_residual_;
};

}  // namespace inlay
