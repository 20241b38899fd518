#pragma once
// The signatures of ScaLAPACK's symmetric and Hermitian eigensolvers.

#include "interfaces/drop_in/common/eigen.hpp"
#include "interfaces/drop_in/scalapack/descriptor.hpp"

namespace inlay::drop_in::scalapack {

/// What netlib's ScaLAPACK asks of this process, for so many eigenvectors of A.
signatures::LeastSizes least_sizes(signatures::Driver driver, bool complex, const SubMatrix& a,
                                   Index vectors);

}  // namespace inlay::drop_in::scalapack

namespace inlay::drop_in::signatures {

/// ScaLAPACK's eigensolvers want their matrices laid out alike.
template <class Other>
bool lies_as(Stored a, Other other) {
    if constexpr (std::is_same_v<Other, Stored>) return scalapack::lie_alike(a, other);
    return true;
}

/// False if A's descriptor is not one that the drop-in takes.
template <class Routine>
bool can_judge(auto& caller, Driver driver, Size n, Stored a, Index vectors, auto... work) {
    const auto matrix = scalapack::describe(scalapack::grid_of(a), type_of<Routine>, a(n, n));
    if (!matrix) return false;
    const bool complex = is_complex<EntryOf<Routine>>;
    needs(caller, scalapack::least_sizes(driver, complex, *matrix, vectors), work...);
    return true;
}

template <Driver Is>
struct Eigen {
    template <class Routine>
    static bool all(auto& caller, Job job, Triangle triangle, Size n, Stored a, void* values,
                    Stored z, Workspace work, IfComplex<Routine, Workspace> reals,
                    Only<Is == Driver::evd, Workspace> integers, Info info) {
        caller.require(Is == Driver::ev || job == Job::vectors, 1);
        if (job == Job::values) z = a;  // its descriptor may be unset
        const Size vectors = job == Job::vectors ? n : 0;
        return lies_as(a, z) &&
               can_judge<Routine>(caller, Is, n, a, vectors, work, reals, integers) &&
               offer_problem(caller, Routine{triangle}, {}, n, a, {}, values, info, z(n, vectors));
    }

    template <class Routine>
    static bool some(auto& caller, IfGeneralized<Routine, Pencil> pencil, Job job,
                     Spectrum::Kind kind, Triangle triangle, Size n, Stored a,
                     IfGeneralized<Routine, Stored> b, Bounds bounds, int* found, int* formed,
                     void* values, void* /*orfac*/, Stored z, Workspace work,
                     IfComplex<Routine, Workspace> reals, Workspace integers, int* failures,
                     int* clusters, RealOf<Routine>* gaps, Info info) {
        if (job == Job::values && !is_generalized<Routine>) z = a;
        const Spectrum spectrum = spectrum_of<Routine>(caller, kind, bounds, n);
        const Size vectors = routines::vectors_in({n, n}, spectrum, job);
        // For an interval, ScaLAPACK forms as many vectors as it has room for.
        const Size must_fit = kind == Spectrum::Kind::interval ? 0 : vectors;
        if (!lies_as(a, b) || !lies_as(a, z) ||
            !can_judge<Routine>(caller, Is, n, a, must_fit, work, reals, integers))
            return false;
        const bool taken =
            offer_problem(caller, Routine{.triangle = triangle, .spectrum = spectrum}, pencil, n, a,
                          b, values, info, z(n, vectors));
        if (!caller.outcome) return taken;

        const Index status = caller.outcome->info;
        const Index count = caller.outcome->found;
        *found = int(count);
        if (status > n) {
            constexpr int b_is_not_definite = 16;
            caller.convention.store(info.address, b_is_not_definite);
            failures[0] = int(status - n);
        }
        if (job == Job::values) return true;
        *formed = int(count);
        std::fill_n(failures, count, 0);
        // All vectors are orthogonal, so there is no cluster to name.
        const int processes = scalapack::grid_of(a).size();
        std::fill_n(clusters, 2 * processes, 0);
        std::fill_n(gaps, processes, -1);
        return true;
    }
};

template <class Routine>
bool hegst(auto& caller, Pencil pencil, Triangle triangle, Size n, Stored a, Stored b,
           RealOf<Routine>* scale, Info info) {
    if (!lies_as(a, b) || !caller.offer(Routine{pencil, triangle}, {a(n, n), b(n, n)}, info))
        return false;
    *scale = 1;
    return true;
}

}  // namespace inlay::drop_in::signatures
