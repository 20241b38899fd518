#pragma once
// The signature of ScaLAPACK's SVD.

#include "interfaces/drop_in/common/svd.hpp"
#include "interfaces/drop_in/scalapack/descriptor.hpp"

namespace inlay::drop_in::scalapack {

/// The `lwork` that netlib's p?gesvd asks of this process. Nothing if a descriptor is not one that
/// the drop-in takes.
std::optional<Index> least_for_svd(Type type, const Operand& a, const Operand& u,
                                   const Operand& vh);

}  // namespace inlay::drop_in::scalapack

namespace inlay::drop_in::signatures {

template <class Routine>
bool gesvd(auto& caller, Job left, Job right, Size m, Size n, Stored a, void* values, Stored u,
           Stored vh, Workspace work, IfComplex<Routine, void*> /*rwork*/, Info info) {
    const Size k = std::min(m, n);
    // The descriptor of vectors that are not wanted may be unset.
    const Operand of_u = left == Job::vectors ? u(m, k) : a(0, 0);
    const Operand of_vh = right == Job::vectors ? vh(k, n) : a(0, 0);
    const auto least = scalapack::least_for_svd(type_of<Routine>, a(m, n), of_u, of_vh);
    if (!least) return false;
    caller.workspaces.add(work, *least);
    return offer_svd(caller, Routine{}, {a(m, n), of_u, of_vh}, values, info);
}

}  // namespace inlay::drop_in::signatures
