#pragma once

#include <optional>
#include <vector>

#include "inlay/routines.hpp"

namespace inlay {

/// A determinant, as `sign` times exp(`logarithm`). A singular matrix has 0 and minus infinity.
template <Scalar T>
struct LogDet {
    T sign = 1;            ///< Of modulus 1.
    double logarithm = 0;  ///< The natural one, of the modulus.
};

/// Whether a matrix is its own adjoint or its own transpose. For a real one they are the same.
enum class Symmetry { hermitian, symmetric };

/// How many of a Hermitian matrix's eigenvalues have each sign.
struct Inertia {
    Index positive = 0;  ///< Above zero.
    Index negative = 0;  ///< Below zero.
    Index zero = 0;      ///< Exactly zero.
    friend bool operator==(const Inertia&, const Inertia&) = default;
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
/// A size that no matrix can have is the call's to refuse.
template <class T>
std::vector<Index> room_for_pivots(const Matrix<T>& a) {
    const Index steps = std::min(a.rows(), a.cols());
    return or_refuse(any_distributed(a), [&] {
        return std::vector<Index>(std::in_range<int>(steps) && steps > 0 ? steps : 0);
    });
}
inline void require_regular(LuStatus status) {
    if (!status.singular()) return;
    throw Error(Fault::invalid_argument,
                "the matrix is singular: pivot " + std::to_string(status.info) + " is zero");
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
/// Of the matrix that a triangle makes, if there is one.
template <class T>
OneNorm one_norm(const Runtime& runtime, const ConstMatrix<T>& a, std::optional<Triangle> mirrored,
                 Symmetry symmetry = Symmetry::hermitian);
/// The factorizations, which first take A's norm. The thread makes no other call until it has
/// waited.
template <class T>
Future<Measured<LuStatus>> measure_and_factor(const Runtime& runtime, const Matrix<T>& a,
                                              std::span<Index> pivots);
template <class T>
Future<Measured<CholeskyStatus>> measure_and_factor(const Runtime& runtime, const Matrix<T>& a,
                                                    Triangle triangle);
template <class T>
Future<Measured<SolveStatus>> measure_and_factor(const Runtime& runtime, const Matrix<T>& a,
                                                 Triangle triangle, Symmetry symmetry,
                                                 std::span<Index> pivots);
template <class T>
LogDet<T> product_of_diagonal(const Runtime& runtime, const ConstMatrix<T>& factors);
/// What D tells of the matrix that hetrf or sytrf has factored.
template <Scalar T>
struct BlockDiagonal {
    LogDet<T> determinant;
    std::optional<Inertia> inertia;  ///< None if it is complex symmetric, or has a NaN.
};
template <class T>
BlockDiagonal<T> block_diagonal(const Runtime& runtime, const ConstMatrix<T>& factors,
                                Triangle triangle, Symmetry symmetry,
                                std::span<const Index> pivots);
}  // namespace detail

/// LU's factors, kept where the work left them, so that each solve moves only B. If A is
/// distributed, all ranks construct it, solve with it and ask it for numbers together.
template <Scalar T>
class Factorization {
public:
    /// Factors A as getrf() does. A singular one is no error, and status() tells.
    /// @param a Square. Overwritten with the factors. Its memory must then stay as it is for as
    ///     long as this lives.
    Factorization(Runtime runtime, Matrix<T> a)
        : runtime_(std::move(runtime)), factors_(std::move(a)) {
        auto pending = detail::measure_and_factor(runtime_, factors_, pivots_);
        kept_ = detail::keep(runtime_, factors_.untyped());
        const auto found = pending.get();
        status_ = found.status;
        norm_ = found.norm;
    }

    /// As getrf() returns it.
    [[nodiscard]] LuStatus status() const { return status_; }
    /// As getrf() gives them.
    [[nodiscard]] std::span<const Index> pivots() const { return pivots_; }

    /// As solve(), for `b` and `op`, and returns at once. Wait for it before this is destroyed.
    Future<> solve_async(const Matrix<T>& b, Op op = Op::none) const {
        return start(runtime_, b, op);
    }
    /// B = inverse(op(A)) B.
    /// @param b It has A's rows. Overwritten with the solution.
    /// @throws Error `invalid_argument` if A is singular, and otherwise as any routine.
    void solve(const Matrix<T>& b, Op op = Op::none) const {
        start(runtime_.blocking(), b, op).get();
    }

    /// An estimate of the reciprocal of A's condition number in the 1-norm, or 0 if A is singular.
    /// A solution has about log10(rcond / epsilon) right digits.
    [[nodiscard]] double rcond() const {
        return norm_.true_rcond(
            gecon(runtime_, Norm::one, factors_, status_.singular() ? 0 : norm_.value));
    }
    /// A's determinant.
    [[nodiscard]] LogDet<T> log_det() const {
        LogDet<T> found = detail::product_of_diagonal(runtime_.blocking(), factors_);
        for (std::size_t row = 0; row < pivots_.size() && !status_.singular(); ++row) {
            if (pivots_[row] != Index(row) + 1) found.sign = -found.sign;
        }
        return found;
    }

private:
    Future<> start(const Runtime& runtime, const Matrix<T>& b, Op op) const {
        detail::or_refuse(detail::any_distributed(factors_, b),
                          [&] { detail::require_regular(status_); });
        return async::getrs(runtime, op, factors_, pivots_, b);
    }

    Runtime runtime_;
    Matrix<T> factors_;
    std::vector<Index> pivots_ = detail::room_for_pivots(factors_);
    std::shared_ptr<void> kept_;
    LuStatus status_;
    detail::OneNorm norm_;
};

/// As Factorization, for Cholesky's factor. If A is not positive definite, all but status() throw
/// `invalid_argument`.
template <Scalar T>
class CholeskyFactorization {
public:
    /// Factors A as potrf() does. One that is not positive definite is no error here.
    /// @param a Square and Hermitian. The triangle is overwritten with the factor. Its memory must
    ///     then stay as it is for as long as this lives.
    CholeskyFactorization(Runtime runtime, Triangle triangle, Matrix<T> a)
        : runtime_(std::move(runtime)), triangle_(triangle), factor_(std::move(a)) {
        auto pending = detail::measure_and_factor(runtime_, factor_, triangle_);
        kept_ = detail::keep(runtime_, factor_.untyped());
        const auto found = pending.get();
        status_ = found.status;
        norm_ = found.norm;
    }

    /// As potrf() returns it.
    [[nodiscard]] CholeskyStatus status() const { return status_; }

    /// As solve(), for `b` and `op`, and returns at once. Wait for it before this is destroyed.
    Future<> solve_async(const Matrix<T>& b, Op op = Op::none) const {
        return start(runtime_, b, op);
    }
    /// B = inverse(op(A)) B. A is its own adjoint, so only the transpose of a complex one is
    /// another matrix.
    /// @param b It has A's rows. Overwritten with the solution.
    void solve(const Matrix<T>& b, Op op = Op::none) const {
        start(runtime_.blocking(), b, op).get();
    }

    /// An estimate of the reciprocal of A's condition number in the 1-norm.
    [[nodiscard]] double rcond() const {
        return norm_.true_rcond(pocon(runtime_, triangle_, factor(), norm_.value));
    }
    /// A's determinant.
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

/// As Factorization, for a Hermitian or symmetric A that need not be definite.
template <Scalar T>
class LdlFactorization {
public:
    /// Factors A as hetrf() or sytrf() does. A singular one is no error, and status() tells.
    /// @param a Square. The triangle is overwritten with the factors. Its memory must then stay as
    ///     it is for as long as this lives.
    /// @param symmetry Which of the two a complex A is.
    LdlFactorization(Runtime runtime, Triangle triangle, Matrix<T> a,
                     Symmetry symmetry = Symmetry::hermitian)
        : runtime_(std::move(runtime)),
          triangle_(triangle),
          symmetry_(symmetry),
          factors_(std::move(a)) {
        auto pending =
            detail::measure_and_factor(runtime_, factors_, triangle_, symmetry_, pivots_);
        kept_ = detail::keep(runtime_, factors_.untyped());
        const auto found = pending.get();
        status_ = found.status;
        norm_ = found.norm;
    }

    /// As sytrf() returns it.
    [[nodiscard]] SolveStatus status() const { return status_; }
    /// As sytrf() gives them.
    [[nodiscard]] std::span<const Index> pivots() const { return pivots_; }

    /// As solve(), for `b` and `op`, and returns at once. Wait for it before this is destroyed.
    Future<> solve_async(const Matrix<T>& b, Op op = Op::none) const {
        return start(runtime_, b, op);
    }
    /// @copydoc Factorization::solve
    void solve(const Matrix<T>& b, Op op = Op::none) const {
        start(runtime_.blocking(), b, op).get();
    }

    /// An estimate of the reciprocal of A's condition number in the 1-norm, or 0 if A is singular.
    [[nodiscard]] double rcond() const {
        const auto estimate = is_hermitian() ? hecon<T> : sycon<T>;
        return norm_.true_rcond(estimate(runtime_, triangle_, factors_, pivots_, norm_.value));
    }
    /// A's determinant.
    [[nodiscard]] LogDet<T> log_det() const { return read_d().determinant; }
    /// The signs of A's eigenvalues. Rounding gives a sign to one that should be zero, unless a
    /// whole column cancels exactly.
    /// @throws Error `invalid_argument` if A is complex symmetric, or has a NaN.
    [[nodiscard]] Inertia inertia() const {
        if (const std::optional<Inertia> found = read_d().inertia) return *found;
        throw Error(Fault::invalid_argument,
                    "the matrix has no inertia: it is complex symmetric, or has a NaN");
    }

private:
    [[nodiscard]] bool is_hermitian() const { return symmetry_ == Symmetry::hermitian; }
    [[nodiscard]] detail::BlockDiagonal<T> read_d() const {
        return detail::block_diagonal<T>(runtime_.blocking(), factors_, triangle_, symmetry_,
                                         pivots_);
    }
    /// Of its transpose and its adjoint, one is A, and the other its conjugate.
    Future<> start(const Runtime& runtime, const Matrix<T>& b, Op op) const {
        const ConstMatrix<T> seen = detail::or_refuse(detail::any_distributed(factors_, b), [&] {
            detail::require_regular(status_);
            const ConstMatrix<T> plain = factors_;
            const Op conjugating = is_hermitian() ? Op::transpose : Op::adjoint;
            return detail::checked(op) == conjugating ? plain.adjoint().transposed() : plain;
        });
        const auto routine = is_hermitian() ? async::hetrs<T> : async::sytrs<T>;
        return routine(runtime, triangle_, seen, pivots_, b);
    }

    Runtime runtime_;
    Triangle triangle_;
    Symmetry symmetry_;
    Matrix<T> factors_;
    std::vector<Index> pivots_ = detail::room_for_pivots(factors_);
    std::shared_ptr<void> kept_;
    SolveStatus status_;
    detail::OneNorm norm_;
};

}  // namespace inlay
