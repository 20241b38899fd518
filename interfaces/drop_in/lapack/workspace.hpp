#pragma once
// LAPACK's workspace. Inlay uses none of it, but any call may be handed on, so a query is the next
// library's to answer.

#include <cmath>
#include <limits>

#include "interfaces/drop_in/lapack/caller.hpp"

namespace inlay::drop_in::lapack {

struct WorkspaceNeed {
    Index least;  ///< LAPACK refuses a smaller `lwork`.
    Index steps;  ///< The columns or reflectors that it takes a block at a time.
};

inline WorkspaceNeed need_of(Index least, Index steps) {
    return {std::max<Index>(1, least), steps};
}

/// LAPACK answers 0 for some empty problems, rounds down in single precision, and overflows. This
/// makes a count of it that the caller's integers hold, and that LAPACK takes.
template <class Integer, class Count>
Count usable_answer(Count count, WorkspaceNeed need) {
    constexpr Index lapacks_block = 32;
    // Its blocked code would overflow again as it tests `lwork`, and write beyond the workspace.
    if (count < Count(need.least) && need.steps > lapacks_block) return count;
    count = std::max(count, Count(need.least));
    if (count >= 2 / std::numeric_limits<Count>::epsilon())
        count = std::nextafter(count, std::numeric_limits<Count>::infinity());
    const Count beyond = std::ldexp(Count(1), std::numeric_limits<Integer>::digits);
    return std::min(count, std::floor(std::nextafter(beyond, Count(0))));
}

/// A call that has `work`, `lwork` and `info`. `offer` and `hand_on` each make the whole of it.
template <class T, class Integer, class Offer, class HandOn>
bool with_workspace(Interception& call, Out work, Integer lwork, WorkspaceNeed need, Info info,
                    Offer offer, HandOn hand_on) {
    const bool query = lwork == -1;
    if (query) {
        call.leave_uncounted();
        hand_on();
    }
    if (!query && !offer(lwork >= need.least)) return false;
    if (info.get() < 0) return true;
    T& answer = *static_cast<T*>(work);
    answer = usable_answer<Integer>(query ? std::real(answer) : Real<T>(lwork), need);
    return true;
}

}  // namespace inlay::drop_in::lapack

/// As INLAY_EXPORT, for such a routine. `attempt` is told whether `lwork` is `enough`.
#define INLAY_EXPORT_WITH_WORKSPACE(symbol, routine, letter, T, parameters, arguments, is_small, \
                                    need, attempt)                                               \
    INLAY_EXPORT(symbol, routine, letter, parameters, arguments, *lwork != -1 && (is_small),     \
                 with_workspace<T>(                                                              \
                     call, work, *lwork, need, info, [&](bool enough) { return attempt; },       \
                     [&] { next.get() arguments; }))
