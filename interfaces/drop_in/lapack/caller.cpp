#include "interfaces/drop_in/lapack/caller.hpp"

#include <climits>

#include "interfaces/drop_in/common/settings.hpp"

// Null where the application has loaded its BLAS privately. That library then reports bad
// arguments. NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void xerbla_(const char* routine,
                                                                  const int* argument,
                                                                  std::size_t length);

namespace inlay::drop_in::lapack {
namespace {

void report_bad_argument(const Request& request, int argument) {
    std::string name = "sdcz"[int(request.type)] + std::string(request.name);
    for (char& letter : name) letter = char(std::toupper(letter));
    name.resize(6, ' ');
    xerbla_(name.c_str(), &argument, name.size());
}

}  // namespace

const int least_considered_size = settings().verbose || settings().report ? 0
                                  : may_tile() ? settings().min_size.value_or(least_candidate_size)
                                               : INT_MAX;

Caller::Caller(Interception& call, int order) : call_(call), through_cblas_(true) {
    const Given<Layout> given = option_among<Layout>("CR", letter_of(order, 101, "RC"));
    layout_ = given.valid ? std::optional(given.value) : std::nullopt;
}

bool Caller::has_room(const Array& array) const {
    return array.ld >= std::max<Index>(1, layout_ == Layout::row_major ? array.cols : array.rows);
}

bool Caller::offer(Request request, Checks checks, Info info) const {
    if (!layout_) return false;
    if (!all_hold(checks)) {
        // CBLAS libraries, and those with other names, have their own ways to report it.
        if (through_cblas_ || call_.naming() != Naming::usual || xerbla_ == nullptr) return false;
        const int argument = std::ranges::find(checks, false, &Check::holds)->argument;
        info.set(-argument);
        report_bad_argument(request, argument);
        return true;
    }
    request.layout = *layout_;
    if (!call_.is_worth_asking(request) || !backend_is_ready() || !call_.tile(request))
        return false;
    info.set(request.info);
    return true;
}

}  // namespace inlay::drop_in::lapack
