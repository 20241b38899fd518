#include "interfaces/drop_in/common/workspaces.hpp"

#include <climits>
#include <cmath>
#include <limits>

namespace inlay::drop_in {

void Workspaces::add(Workspace workspace, Index least, Index steps, Of of) {
    const bool overflows = !convention_.wide && least > INT_MAX;
    if (overflows && !uncountable_) uncountable_ = workspace.number;
    if (overflows || least < 1) least = 1;
    if (workspace.size < least && !too_small_) too_small_ = workspace.number;
    needs_[std::size_t(of)] = {workspace, least, steps};
}

bool Workspaces::is_query() const {
    return std::ranges::any_of(needs_,
                               [](const auto& need) { return need && need->workspace.size == -1; });
}

// LAPACK answers 0 for some empty problems, rounds down in single precision, and overflows. This
// makes a count of it that the caller's integers hold, and that LAPACK takes.
template <class T>
void Workspaces::store_size(const Need& need) const {
    using Limits = std::numeric_limits<Real<T>>;
    constexpr Index lapacks_block = 32;
    T& answer = *static_cast<T*>(need.workspace.data);
    Real<T> count = is_query() ? std::real(answer) : Real<T>(need.workspace.size);
    // Its blocked code would overflow again as it tests `lwork`, and write beyond the workspace.
    if (count < Real<T>(need.least) && need.steps > lapacks_block) return;
    count = std::max(count, Real<T>(need.least));
    if (count >= 2 / Limits::epsilon()) count = std::nextafter(count, Limits::infinity());
    const Real<T> beyond = std::ldexp(Real<T>(1), convention_.wide ? 63 : 31);
    answer = std::min(count, std::floor(std::nextafter(beyond, Real<T>(0))));
}

void Workspaces::store_sizes(Type type) const {
    with_type(type, [this]<class T>(T) {
        if (const auto& need = needs_[std::size_t(Of::entries)]) store_size<T>(*need);
        if (const auto& need = needs_[std::size_t(Of::reals)]) store_size<Real<T>>(*need);
    });
    if (const auto& need = needs_[std::size_t(Of::integers)]) {
        const Workspace& integers = need->workspace;
        const Index count = is_query() ? convention_.integer(integers.data) : integers.size;
        convention_.store(integers.data, std::max(count, need->least));
    }
}

}  // namespace inlay::drop_in
