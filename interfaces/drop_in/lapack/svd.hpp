#pragma once
// The signatures of LAPACK's SVDs, and of its least squares by them.

#include "interfaces/drop_in/common/svd.hpp"
#include "interfaces/drop_in/common/workspaces.hpp"
#include "interfaces/drop_in/lapack/spare_matrix.hpp"
#include "interfaces/drop_in/lapack/svd_workspace.hpp"

namespace inlay::drop_in {

template <>
inline constexpr Spelling spelling_of<lapack::Vectors>{"NSAO", {}};

namespace signatures {

using lapack::SvdDriver;
using lapack::Vectors;

/// False for less than netlib's LAPACK needs. Other libraries may take that, so they judge it.
template <class Routine>
bool has_workspace(auto& caller, SvdDriver driver, const lapack::SvdSizes& sizes, Workspace work) {
    caller.workspaces.add(work,
                          lapack::least_workspace(driver, is_complex<EntryOf<Routine>>, sizes));
    return caller.workspaces.is_query() || !caller.workspaces.too_small();
}

template <class Routine>
bool decompose(auto& caller, Vectors left, Vectors right, Size m, Size n, Stored a, void* values,
               Stored u, Stored vh, Info info, int info_for_nan) {
    for (const Stored& even_if_unused : {u, vh})
        caller.require(caller.convention.integer(even_if_unused.arguments[1]) >= 1,
                       even_if_unused.number + 1);
    const Size k = std::min(m, n);
    SpareMatrix<EntryOf<Routine>> spare(caller.convention, a);
    if (left == Vectors::over_a) u = spare.stored(k);
    if (right == Vectors::over_a) vh = spare.stored(n);
    const Operand of_u = left == Vectors::none ? u(0, 0) : u(m, left == Vectors::all ? m : k);
    const Operand of_vh = right == Vectors::none ? vh(0, 0) : vh(right == Vectors::all ? n : k, n);
    const bool taken =
        offer_svd(caller, Routine{}, {a(m, n), of_u, of_vh}, values, info, info_for_nan);
    const auto [rows, cols] = (left == Vectors::over_a ? of_u : of_vh).shape;
    if (caller.outcome) spare.deliver(rows, cols);
    return taken;
}

template <class Routine>
bool gesvd(auto& caller, Vectors left, Vectors right, Size m, Size n, Stored a, void* values,
           Stored u, Stored vh, Workspace work, IfComplex<Routine, void*> /*rwork*/, Info info) {
    caller.require(left != Vectors::over_a || right != Vectors::over_a, 2);
    return has_workspace<Routine>(caller, SvdDriver::gesvd, {m, n, m >= n ? left : right}, work) &&
           decompose<Routine>(caller, left, right, m, n, a, values, u, vh, info, not_converged);
}

template <class Routine>
bool gesdd(auto& caller, Vectors job, Size m, Size n, Stored a, void* values, Stored u, Stored vh,
           Workspace work, IfComplex<Routine, void*> /*rwork*/, void* /*iwork*/, Info info) {
    // The vectors of the longer side replace A.
    const Vectors other = job == Vectors::over_a ? Vectors::thin : job;
    const auto [left, right] = m >= n ? std::pair(job, other) : std::pair(other, job);
    return has_workspace<Routine>(caller, SvdDriver::gesdd, {m, n, job}, work) &&
           decompose<Routine>(caller, left, right, m, n, a, values, u, vh, info, -a.number);
}

template <class Routine>
bool fit(auto& caller, Size m, Size n, Size nrhs, Stored a, Stored b, Operand vh, void* values,
         double rcond, void* rank, Info info) {
    // SciPy asks for the default in this way.
    if (rcond == std::numeric_limits<Real<EntryOf<Routine>>>::epsilon()) rcond = -1;
    const bool taken = offer_svd(caller, Routine{.rcond = rcond},
                                 {a(m, n), b(std::max(m, n), nrhs), vh}, values, info);
    if (caller.outcome) caller.convention.store(rank, caller.outcome->found);
    return taken;
}

template <class Routine>
bool gelsd(auto& caller, Size m, Size n, Size nrhs, Stored a, Stored b, void* values,
           RealOf<Routine> rcond, void* rank, Workspace work,
           [[maybe_unused]] IfComplex<Routine, void*> reals, void* /*iwork*/, Info info) {
    if (!has_workspace<Routine>(caller, SvdDriver::gelsd, {.rows = m, .cols = n, .nrhs = nrhs},
                                work))
        return false;
    // A query also gives the size of `rwork`, which a float may have rounded down.
    if constexpr (is_complex<EntryOf<Routine>>) {
        if (caller.workspaces.is_query())
            caller.workspaces.add({reals, -1, work.number}, 1, 0, Workspaces::Of::reals);
    }
    // Unlike gelss, it takes epsilon for these too.
    if (std::islessequal(rcond, 0) || std::isgreaterequal(rcond, 1)) rcond = -1;
    return fit<Routine>(caller, m, n, nrhs, a, b, a(0, 0), values, rcond, rank, info);
}

/// V^H replaces A's first rows.
template <class Routine>
bool gelss(auto& caller, Size m, Size n, Size nrhs, Stored a, Stored b, void* values,
           RealOf<Routine> rcond, void* rank, Workspace work, IfComplex<Routine, void*> /*rwork*/,
           Info info) {
    if (!has_workspace<Routine>(caller, SvdDriver::gelss, {.rows = m, .cols = n, .nrhs = nrhs},
                                work))
        return false;
    const Size k = std::min(m, n);
    SpareMatrix<EntryOf<Routine>> spare(caller.convention, a);
    const bool taken =
        fit<Routine>(caller, m, n, nrhs, a, b, spare.stored(n)(k, n), values, rcond, rank, info);
    if (caller.outcome) spare.deliver(k, n);
    return taken;
}

}  // namespace signatures
}  // namespace inlay::drop_in
