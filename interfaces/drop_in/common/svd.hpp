#pragma once
// What the signatures of the SVD share in the two drop-ins.

#include "interfaces/drop_in/common/signatures.hpp"

namespace inlay::drop_in::signatures {

/// LAPACK's `info` for a method that did not converge.
constexpr int not_converged = 1;

/// Gives the description its room for the singular values, and offers it. For NaN or Inf in A,
/// Inlay gives NaN, where LAPACK's callers look for an `info`.
template <class Routine>
bool offer_svd(auto& caller, Routine routine, const Operands<Routine>& operands, void* values,
               Info info, int info_for_nan = not_converged) {
    const Shape a = operands.front().shape;
    routine.values = list_at<decltype(routine.values)>(values, std::min(a.rows, a.cols));
    const bool taken = caller.offer(routine, operands, info);
    if (caller.outcome && caller.outcome->info == 0 && !routine.values.empty() &&
        std::isnan(routine.values.front()))
        caller.convention.store(info.address, info_for_nan);
    return taken;
}

}  // namespace inlay::drop_in::signatures
