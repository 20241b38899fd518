#pragma once
// What the routines of libinlay_lapack.so share. Each returns false if the call is the next
// library's.

#include <vector>

#include "interfaces/drop_in/lapack/namings.hpp"

namespace inlay::drop_in::lapack {

/// Until it is initialised it is 0, which only sends calls the long way.
[[gnu::visibility("hidden")]] extern const int least_considered_size;

inline bool is_small(Index m, Index n, Index k = 0) {
    return std::max(m, std::max(n, k)) < least_considered_size;
}

/// A rule for the argument with this number in the reference implementation.
struct Check {
    int argument;
    bool holds;
};
using Checks = std::initializer_list<Check>;

class Caller {
public:
    /// Of a Fortran symbol.
    explicit Caller(Interception& call) : call_(call) {}
    /// Of a CBLAS symbol, with its first argument.
    Caller(Interception& call, int order);

    [[nodiscard]] bool has_room(const Array& array) const;

    /// Tiles the call if that pays. The first check that fails goes to the application's xerbla
    /// instead.
    bool offer(Request request, Checks checks, Info info = {}) const;

    /// The same for a routine with pivots, which may have 32 bits in LAPACK and have 64 in Inlay.
    template <class Routine, class Pivot>
    bool offer(Routine routine, const Arrays<Routine>& arrays, Checks checks, Pivot* pivots,
               Info info) const try {
        const Request request(routine, arrays);
        std::vector<Index> wide;
        if (all_hold(checks) && is_candidate(request))
            wide.resize(std::min(arrays[0].rows, arrays[0].cols));
        if constexpr (std::is_const_v<Pivot>) std::copy_n(pivots, wide.size(), wide.begin());
        for_each_member<routines::Kind::pivots>(routine, [&](auto& list) { list = wide; });
        if (!offer(request, checks, info)) return false;
        if constexpr (!std::is_const_v<Pivot>) std::copy(wide.begin(), wide.end(), pivots);
        return true;
    } catch (const std::bad_alloc&) {
        return false;
    }

private:
    static bool all_hold(Checks checks) { return std::ranges::all_of(checks, &Check::holds); }

    Interception& call_;
    std::optional<Layout> layout_ = Layout::column_major;  // empty if CBLAS was given no order
    bool through_cblas_ = false;
};

}  // namespace inlay::drop_in::lapack
