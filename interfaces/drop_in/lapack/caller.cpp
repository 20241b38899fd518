#include "interfaces/drop_in/lapack/caller.hpp"

#include <climits>
#include <cmath>
#include <limits>

#include "interfaces/drop_in/common/settings.hpp"

// Null where the application has loaded its BLAS privately. That library then reports bad
// arguments. NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void xerbla_(const char* routine,
                                                                  const int* argument,
                                                                  std::size_t length);

namespace inlay::drop_in::lapack {

const int least_considered_size = settings().verbose || settings().report ? 0
                                  : may_tile() ? settings().min_size.value_or(least_candidate_size)
                                               : INT_MAX;

Caller::Caller(Interception& call, Convention how, void* const* addresses,
               std::function<void()> hand_on)
    : Arguments(how, addresses),
      call_(call),
      hand_on_(std::move(hand_on)),
      layout_(how.cblas ? next<Layout>() : Layout::column_major) {}

void Caller::needs(Workspace workspace, Index least, Index steps) {
    workspace_ = workspace;
    least_workspace_ = std::max<Index>(1, least);
    blocked_steps_ = steps;
    require(workspace.size >= least_workspace_, workspace.number);
}

Array Caller::checked(const Operand& operand) {
    const Array array = operand.array(convention.integer(operand.stored.arguments[1]));
    const Index line = layout_ == Layout::row_major ? array.cols : array.rows;
    require(array.ld >= std::max<Index>(1, line), operand.stored.number + 1);
    return array;
}

bool Caller::answer_query(Type type, Info info) {
    call_.leave_uncounted();
    hand_on_();
    if (convention.integer(info.address) >= 0) store_usable_workspace(type);
    return true;
}

bool Caller::report_bad_argument(const Request& request, Info info) const {
    // CBLAS libraries, and those with other names, have their own ways to report it.
    if (convention.cblas || call_.naming() != Naming::usual || xerbla_ == nullptr) return false;
    if (info.address != nullptr) convention.store(info.address, -*first_bad);
    std::string name = "sdcz"[int(request.type)] + std::string(request.name);
    for (char& letter : name) letter = char(std::toupper(letter));
    name.resize(6, ' ');
    xerbla_(name.c_str(), &*first_bad, name.size());
    return true;
}

bool Caller::tile(Request& request, Info info) {
    request.layout = layout_;
    if (!call_.tile(request)) return false;
    if (info.address != nullptr) convention.store(info.address, request.info);
    if (workspace_ && request.info >= 0) store_usable_workspace(request.type);
    return true;
}

// LAPACK answers 0 for some empty problems, rounds down in single precision, and overflows. This
// makes a count of it that the caller's integers hold, and that LAPACK takes.
void Caller::store_usable_workspace(Type type) const {
    with_type(type, [&]<class T>(T) {
        using Limits = std::numeric_limits<Real<T>>;
        constexpr Index lapacks_block = 32;
        T& answer = *static_cast<T*>(workspace_->data);
        Real<T> count = is_query() ? std::real(answer) : Real<T>(workspace_->size);
        // Its blocked code would overflow again as it tests `lwork`, and write beyond the
        // workspace.
        if (count < Real<T>(least_workspace_) && blocked_steps_ > lapacks_block) return;
        count = std::max(count, Real<T>(least_workspace_));
        if (count >= 2 / Limits::epsilon()) count = std::nextafter(count, Limits::infinity());
        const Real<T> beyond = std::ldexp(Real<T>(1), convention.wide ? 63 : 31);
        answer = std::min(count, std::floor(std::nextafter(beyond, Real<T>(0))));
    });
}

void Caller::read_pivots(Pivots from, std::span<Index> to) const {
    if (convention.wide) {
        std::copy_n(static_cast<const Index*>(from.address), to.size(), to.begin());
    } else {
        std::copy_n(static_cast<const int*>(from.address), to.size(), to.begin());
    }
}

void Caller::write_pivots(std::span<const Index> from, Pivots to) const {
    if (convention.wide) {
        std::ranges::copy(from, static_cast<Index*>(to.address));
    } else {
        std::ranges::copy(from, static_cast<int*>(to.address));
    }
}

}  // namespace inlay::drop_in::lapack
