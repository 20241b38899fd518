#pragma once

#include <vector>

#include "inlay/routines.hpp"

namespace inlay {

namespace detail {
/// While the result lives, the matrix's copies on the GPUs stay there between calls.
std::shared_ptr<void> keep(const Runtime& runtime, const View& view);
}  // namespace detail

/// Factors A in place, as getrf does, and keeps the factors where the work left them, so that
/// each solve moves only B. A's memory must stay as it is for as long as this lives.
template <Scalar T>
class Factorization {
public:
    Factorization(Runtime runtime, Matrix<T> a)
        : runtime_(std::move(runtime)),
          factors_(std::move(a)),
          pivots_(std::max<Index>(0, std::min(factors_.rows(), factors_.cols()))) {
        Future<LuStatus> pending = async::getrf(runtime_, factors_, pivots_);
        kept_ = detail::keep(runtime_, factors_.untyped());
        status_ = pending.get();
    }

    [[nodiscard]] LuStatus status() const { return status_; }
    [[nodiscard]] std::span<const Index> pivots() const { return pivots_; }

    /// B = inverse(op(A)) B. Refused if A is singular. Wait for it before this is destroyed.
    Future<> solve_async(const Matrix<T>& b, Op op = Op::none) const {
        if (status_.singular()) {
            throw Error(Fault::invalid_argument, "the matrix is singular: pivot " +
                                                     std::to_string(status_.info) + " is zero");
        }
        return async::getrs(runtime_, op, factors_, pivots_, b);
    }
    void solve(const Matrix<T>& b, Op op = Op::none) const { solve_async(b, op).get(); }

private:
    Runtime runtime_;
    Matrix<T> factors_;
    std::vector<Index> pivots_;
    std::shared_ptr<void> kept_;
    LuStatus status_;
};

}  // namespace inlay
