#pragma once
// The signatures of LAPACK's symmetric and Hermitian eigensolvers.

#include <climits>

#include "interfaces/drop_in/common/eigen.hpp"
#include "interfaces/drop_in/lapack/spare_matrix.hpp"

namespace inlay::drop_in::signatures {

constexpr LeastSizes least_sizes(Driver driver, bool complex, Job job, Size n) {
    if (driver == Driver::ev) return {(complex ? 2 : 3) * n - 1};
    if (driver == Driver::evr) return {(complex ? 2 : 26) * n, 24 * n, 10 * n};
    if (driver == Driver::evx) return {(complex ? 2 : 8) * n};
    if (job == Job::values) return {(complex ? 1 : 2) * n + 1, n};
    const Index square = n * std::min<Index>(n, INT_MAX / 2);  // more fits no memory
    return {complex ? 2 * n + square : 1 + 6 * n + 2 * square, 1 + 5 * n + 2 * square, 3 + 5 * n};
}

template <Driver Is>
struct Eigen {
    /// Some drivers take `rwork` and `iwork` without their sizes.
    using OtherWork = std::conditional_t<Is == Driver::evd || Is == Driver::evr, Workspace, void*>;

    /// False where LAPACK's releases, and its two problems, differ on what is enough.
    template <class Routine>
    static bool can_judge(auto& caller, Job job, Size n, auto... work) {
        needs(caller, least_sizes(Is, is_complex<EntryOf<Routine>>, job, n), work...);
        return n > 1 || caller.workspaces.is_query() || !caller.workspaces.too_small();
    }

    /// The vectors replace A.
    template <class Routine>
    static bool all(auto& caller, IfGeneralized<Routine, Pencil> pencil, Job job, Triangle triangle,
                    Size n, Stored a, IfGeneralized<Routine, Stored> b, void* values,
                    Workspace work, IfComplex<Routine, OtherWork> reals,
                    Only<Is == Driver::evd, Workspace> integers, Info info) {
        return can_judge<Routine>(caller, job, n, work, reals, integers) &&
               offer_problem(caller, Routine{.job = job, .triangle = triangle}, pencil, n, a, b,
                             values, info);
    }

    template <class Routine>
    static bool some(auto& caller, IfGeneralized<Routine, Pencil> pencil, Job job,
                     Spectrum::Kind kind, Triangle triangle, Size n, Stored a,
                     IfGeneralized<Routine, Stored> b, Bounds bounds, void* found, void* values,
                     Stored z, Only<Is == Driver::evr, void*> support, Workspace work,
                     IfComplex<Routine, OtherWork> reals, OtherWork integers,
                     Only<Is == Driver::evx, void*> failures, Info info) {
        if (!can_judge<Routine>(caller, job, n, work, reals, integers)) return false;
        const Convention& how = caller.convention;
        const Spectrum spectrum = spectrum_of<Routine>(caller, kind, bounds, n);
        const Size rows = job == Job::vectors ? n : 0;
        const bool by_value = kind == Spectrum::Kind::interval;
        // Z need have no more columns than an interval has eigenvalues, and a description must name
        // its columns beforehand.
        SpareMatrix<EntryOf<Routine>> spare(how, z);
        if (by_value && rows > 0 && how.integer(z.arguments[1]) >= n) z = spare.stored(n);
        const bool taken =
            offer_problem(caller, Routine{.triangle = triangle, .spectrum = spectrum}, pencil, n, a,
                          b, values, info, z(rows, routines::vectors_in({n, n}, spectrum, job)));
        if (!caller.outcome) return taken;

        const Index count = caller.outcome->found;
        how.store(found, count);
        spare.deliver(n, count);
        for (Index j = 0; job == Job::vectors && j < count; ++j) {
            if constexpr (Is == Driver::evx) {
                how.store(failures, 0, j);
            } else if (count == n && !by_value) {  // else LAPACK gives none, and SciPy no room
                how.store(support, 1, 2 * j);
                how.store(support, n, 2 * j + 1);
            }
        }
        return true;
    }
};

template <class Routine>
bool hegst(auto& caller, Pencil pencil, Triangle triangle, Size n, Stored a, Stored b, Info info) {
    return caller.offer(Routine{pencil, triangle}, {a(n, n), b(n, n)}, info);
}

}  // namespace inlay::drop_in::signatures
