#pragma once
// What the eigensolvers' signatures share in the two drop-ins. One signature serves the standard
// and the generalized problem, in real and complex types.

#include "interfaces/drop_in/common/signatures.hpp"
#include "interfaces/drop_in/common/workspaces.hpp"

namespace inlay::drop_in::signatures {

/// LAPACK's families of drivers. Inlay has one method for all, so they differ in their arguments.
enum class Driver { ev, evd, evr, evx };

template <class Routine>
constexpr bool is_generalized = requires {
    &Routine::pencil;
};

template <class Routine, class Parameter>
using IfGeneralized = Only<is_generalized<Routine>, Parameter>;

/// The least `lwork`, `lrwork` and `liwork`.
struct LeastSizes {
    Index entries;
    Index reals = 0;
    Index integers = 0;
};

/// Only a `Workspace` has a size to check.
template <class Reals, class Integers>
void needs(auto& caller, LeastSizes least, Workspace work, Reals reals, Integers integers) {
    caller.workspaces.add(work, least.entries);
    if constexpr (std::is_same_v<Reals, Workspace>)
        caller.workspaces.add(reals, least.reals, 0, Workspaces::Of::reals);
    if constexpr (std::is_same_v<Integers, Workspace>)
        caller.workspaces.add(integers, least.integers, 0, Workspaces::Of::integers);
}

/// It reads only the bounds that `kind` needs, as the others may be unset.
template <class Routine>
Spectrum spectrum_of(auto& caller, Spectrum::Kind kind, Bounds bounds, Size n) {
    using Bound = const RealOf<Routine>*;
    if (kind == Spectrum::Kind::interval) {
        const double above = *static_cast<Bound>(bounds.arguments[0]);
        const double up_to = *static_cast<Bound>(bounds.arguments[1]);
        caller.require(n == 0 || !std::islessequal(up_to, above), bounds.number + 1);
        return Spectrum::interval(above, up_to);
    }
    if (kind == Spectrum::Kind::all) return {};
    const Index first = caller.convention.integer(bounds.arguments[2]);
    const Index last = caller.convention.integer(bounds.arguments[3]);
    caller.require(1 <= first && first <= std::max<Size>(1, n), bounds.number + 2);
    caller.require(std::min(n, first) <= last && last <= n, bounds.number + 3);
    return Spectrum::indices({first - 1, last});
}

/// Completes the description, and offers it.
template <class Routine>
bool offer_problem(auto& caller, Routine routine, IfGeneralized<Routine, Pencil> pencil, Size n,
                   Stored a, IfGeneralized<Routine, Stored> b, void* values, Info info, auto... z) {
    routine.values = list_at<decltype(routine.values)>(values, n);
    if constexpr (is_generalized<Routine>) {
        routine.pencil = pencil;
        return caller.offer(routine, {a(n, n), b(n, n), z...}, info);
    } else {
        return caller.offer(routine, {a(n, n), z...}, info);
    }
}

}  // namespace inlay::drop_in::signatures
