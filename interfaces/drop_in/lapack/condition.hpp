#pragma once
// The signatures of LAPACK's condition estimates. Their workspaces come without sizes.

#include "interfaces/drop_in/common/signatures.hpp"

namespace inlay::drop_in {

/// LAPACK has two letters for the 1-norm.
enum class NormLetter { digit_one, one, infinity };
template <>
inline constexpr Spelling spelling_of<NormLetter>{"1OI", {}};

namespace signatures {

constexpr Norm norm_named(NormLetter letter) {
    return letter == NormLetter::infinity ? Norm::infinity : Norm::one;
}

/// False for a norm that is not finite, on which LAPACK's releases differ.
bool can_judge_norm(auto& caller, auto norm, int number) {
    caller.require(!std::isless(norm, 0), number);
    return std::isfinite(norm);
}

template <class Routine>
bool offer_estimate(auto& caller, Routine routine, Operand a, RealOf<Routine>* rcond, Info info,
                    Pivots pivots = {}) {
    const bool taken = caller.offer(routine, {a}, info, pivots);
    if (caller.outcome) *rcond = RealOf<Routine>(caller.outcome->rcond);
    return taken;
}

template <class Routine>
bool gecon(auto& caller, NormLetter kind, Size n, Stored a, RealOf<Routine> norm,
           RealOf<Routine>* rcond, void* /*work*/, void* /*other_work*/, Info info) {
    // LAPACK's ?latdf calls it so, and then reads the estimator's vector in `work`.
    if (kind == NormLetter::infinity && n <= 8 && norm == 1) return false;
    return can_judge_norm(caller, norm, 5) &&
           offer_estimate(caller, Routine{norm_named(kind), norm}, a(n, n), rcond, info);
}

template <class Routine>
bool pocon(auto& caller, Triangle triangle, Size n, Stored a, RealOf<Routine> norm,
           RealOf<Routine>* rcond, void* /*work*/, void* /*other_work*/, Info info) {
    return can_judge_norm(caller, norm, 5) &&
           offer_estimate(caller, Routine{triangle, norm}, a(n, n), rcond, info);
}

template <class Routine>
bool sycon(auto& caller, Triangle triangle, Size n, Stored a, Pivots pivots, RealOf<Routine> norm,
           RealOf<Routine>* rcond, void* /*work*/,
           Only<!is_complex<EntryOf<Routine>>, void*> /*iwork*/, Info info) {
    return can_judge_norm(caller, norm, 6) &&
           offer_estimate(caller, Routine{.triangle = triangle, .norm = norm}, a(n, n), rcond, info,
                          pivots);
}

template <class Routine>
bool trcon(auto& caller, NormLetter kind, Triangle triangle, Diagonal diagonal, Size n, Stored a,
           RealOf<Routine>* rcond, void* /*work*/, void* /*other_work*/, Info info) {
    return offer_estimate(caller, Routine{norm_named(kind), triangle, diagonal}, a(n, n), rcond,
                          info);
}

}  // namespace signatures
}  // namespace inlay::drop_in
