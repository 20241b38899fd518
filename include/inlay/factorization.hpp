#pragma once

#include <optional>
#include <vector>

#include "inlay/routines.hpp"

namespace inlay {

/// A determinant, as `sign` times exp(`logarithm`). A singular matrix has 0 and minus infinity.
template <Scalar T>
struct LogDet {
    T sign = 1;  ///< Of modulus 1.
    double logarithm = 0;
};

namespace detail {
/// While the result lives, the matrix's copies on the GPUs stay there between calls.
std::shared_ptr<void> keep(const Runtime& runtime, const View& view);
/// Throws the exception that is being handled. If `collective`, the other ranks get it from the
/// call that they are making.
[[noreturn]] void refuse(bool collective);
/// Runs `step`, which leads up to a call, and may throw on one rank alone.
template <class Step>
auto or_refuse(bool collective, Step step) {
    try {
        return step();
    } catch (...) {
        refuse(collective);
    }
}
template <class... Matrices>
bool any_distributed(const Matrices&... matrices) {
    return (matrices.untyped().spread.has_value() || ...);
}
/// Throws if it is none of its values.
Op checked(Op op);
/// A 1-norm, as `value` times `unit`. The unit is 1 unless the norm would overflow.
struct OneNorm {
    double value = 0;
    double unit = 1;
    /// From an estimate that was given `value` as the norm.
    [[nodiscard]] double true_rcond(ConditionStatus estimate) const {
        return std::min(estimate.rcond / unit, 1.0);
    }
};
template <class Status>
struct Measured {
    Status status;
    OneNorm norm;
};
/// Of the Hermitian matrix in a triangle, if there is one.
template <Scalar T>
OneNorm one_norm(const Runtime& runtime, const ConstMatrix<T>& a,
                 std::optional<Triangle> hermitian);
/// getrf and potrf, which first take A's norm. The thread makes no other call until it has waited.
template <Scalar T>
Future<Measured<LuStatus>> measure_and_factor(const Runtime& runtime, const Matrix<T>& a,
                                              std::span<Index> pivots);
template <Scalar T>
Future<Measured<CholeskyStatus>> measure_and_factor(const Runtime& runtime, const Matrix<T>& a,
                                                    Triangle triangle);
template <Scalar T>
double rcond(const Runtime& runtime, const ConstMatrix<T>& factors,
             std::optional<Triangle> cholesky, OneNorm of_matrix);
template <Scalar T>
LogDet<T> product_of_diagonal(const Runtime& runtime, const ConstMatrix<T>& factors);
}  // namespace detail

/// Factors A in place, as getrf does, and keeps the factors where the work left them, so that
/// each solve moves only B. A's memory must stay as it is for as long as this lives.
template <Scalar T>
class Factorization {
public:
    Factorization(Runtime runtime, Matrix<T> a)
        : runtime_(std::move(runtime)), factors_(std::move(a)) {
        // A size that no matrix can have is the call's to refuse.
        const Index steps = std::min(factors_.rows(), factors_.cols());
        detail::or_refuse(detail::any_distributed(factors_), [&] {
            pivots_.resize(std::in_range<int>(steps) && steps > 0 ? steps : 0);
        });
        auto pending = detail::measure_and_factor(runtime_, factors_, pivots_);
        kept_ = detail::keep(runtime_, factors_.untyped());
        const auto found = pending.get();
        status_ = found.status;
        norm_ = found.norm;
    }

    [[nodiscard]] LuStatus status() const { return status_; }
    [[nodiscard]] std::span<const Index> pivots() const { return pivots_; }

    /// B = inverse(op(A)) B. Refused if A is singular. Wait for it before this is destroyed.
    Future<> solve_async(const Matrix<T>& b, Op op = Op::none) const {
        return start(runtime_, b, op);
    }
    void solve(const Matrix<T>& b, Op op = Op::none) const {
        start(runtime_.blocking(), b, op).get();
    }

    /// An estimate of the reciprocal of A's condition number in the 1-norm, or 0 if A is singular.
    /// A solution has about log10(rcond / epsilon) right digits.
    [[nodiscard]] double rcond() const {
        return detail::rcond(runtime_.blocking(), factors_, {},
                             status_.singular() ? detail::OneNorm{} : norm_);
    }
    [[nodiscard]] LogDet<T> log_det() const {
        LogDet<T> found = detail::product_of_diagonal(runtime_.blocking(), factors_);
        for (std::size_t row = 0; row < pivots_.size() && !status_.singular(); ++row) {
            if (pivots_[row] != Index(row) + 1) found.sign = -found.sign;
        }
        return found;
    }

private:
    Future<> start(const Runtime& runtime, const Matrix<T>& b, Op op) const {
        detail::or_refuse(detail::any_distributed(factors_, b), [&] {
            if (!status_.singular()) return;
            throw Error(Fault::invalid_argument, "the matrix is singular: pivot " +
                                                     std::to_string(status_.info) + " is zero");
        });
        return async::getrs(runtime, op, factors_, pivots_, b);
    }

    Runtime runtime_;
    Matrix<T> factors_;
    std::vector<Index> pivots_;
    std::shared_ptr<void> kept_;
    LuStatus status_;
    detail::OneNorm norm_;
};

/// The same for potrf's factor, in this triangle of A. All but `status` are refused if A is not
/// positive definite.
template <Scalar T>
class CholeskyFactorization {
public:
    CholeskyFactorization(Runtime runtime, Triangle triangle, Matrix<T> a)
        : runtime_(std::move(runtime)), triangle_(triangle), factor_(std::move(a)) {
        auto pending = detail::measure_and_factor(runtime_, factor_, triangle_);
        kept_ = detail::keep(runtime_, factor_.untyped());
        const auto found = pending.get();
        status_ = found.status;
        norm_ = found.norm;
    }

    [[nodiscard]] CholeskyStatus status() const { return status_; }

    /// A is its own adjoint, so only the transpose of a complex one is another matrix.
    Future<> solve_async(const Matrix<T>& b, Op op = Op::none) const {
        return start(runtime_, b, op);
    }
    void solve(const Matrix<T>& b, Op op = Op::none) const {
        start(runtime_.blocking(), b, op).get();
    }

    [[nodiscard]] double rcond() const {
        return detail::rcond(runtime_.blocking(), factor(), triangle_, norm_);
    }
    [[nodiscard]] LogDet<T> log_det() const {
        return {1, 2 * detail::product_of_diagonal(runtime_.blocking(), factor()).logarithm};
    }

private:
    Future<> start(const Runtime& runtime, const Matrix<T>& b, Op op) const {
        return detail::or_refuse(detail::any_distributed(factor_, b), [&] {
            if (detail::checked(op) != Op::transpose)
                return async::potrs(runtime, triangle_, factor(), b);
            const Triangle other = triangle_ == Triangle::lower ? Triangle::upper : Triangle::lower;
            return async::potrs(runtime, other, factor().transposed(), b);
        });
    }
    [[nodiscard]] Matrix<T> factor() const {
        return detail::or_refuse(detail::any_distributed(factor_), [&] {
            if (status_.positive_definite()) return factor_;
            throw Error(Fault::invalid_argument,
                        "the matrix is not positive definite: its minor of order " +
                            std::to_string(status_.info) + " is not positive");
        });
    }

    Runtime runtime_;
    Triangle triangle_;
    Matrix<T> factor_;
    std::shared_ptr<void> kept_;
    CholeskyStatus status_;
    detail::OneNorm norm_;
};

}  // namespace inlay
