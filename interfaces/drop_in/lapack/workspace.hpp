#pragma once
// LAPACK's workspace. Inlay uses none of it, but any call may be handed on, so a query is the next
// library's to answer.

#include <cmath>
#include <limits>

#include "interfaces/drop_in/lapack/caller.hpp"

namespace inlay::drop_in::lapack {

/// Where a real of T's cannot hold every count, this one may have been rounded down.
template <class T>
void round_up_answer(Out work) {
    Real<T>& count = *static_cast<Real<T>*>(work);
    if (count >= 2 / std::numeric_limits<Real<T>>::epsilon())
        count = std::nextafter(count, std::numeric_limits<Real<T>>::infinity());
}

/// A call that has `work`, `lwork` and `info`. `offer` and `hand_on` each make the whole of it.
template <class T, class Offer, class HandOn>
bool with_workspace(Out work, Index lwork, Info info, Offer offer, HandOn hand_on) {
    const bool query = lwork == -1;
    if (query) hand_on();
    if (!query && !offer()) return false;
    if (info.get() < 0) return true;
    if (!query) *static_cast<T*>(work) = Real<T>(lwork);
    round_up_answer<T>(work);
    return true;
}

}  // namespace inlay::drop_in::lapack

/// As INLAY_EXPORT, for such a routine.
#define INLAY_EXPORT_WITH_WORKSPACE(symbol, routine, letter, T, parameters, arguments, is_small, \
                                    attempt)                                                     \
    INLAY_EXPORT(symbol, routine, letter, parameters, arguments, is_small,                       \
                 with_workspace<T>(                                                              \
                     work, *lwork, info, [&] { return attempt; }, [&] { next.get() arguments; }))
