#include "interfaces/drop_in/lapack/caller.hpp"

#include <cstdio>

#include "interfaces/drop_in/common/settings.hpp"

// Null where the application has loaded its BLAS privately. That library then reports bad
// arguments. NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void xerbla_(const char* routine,
                                                                  const int* argument,
                                                                  std::size_t length);

namespace inlay::drop_in::lapack {

namespace {

/// From this order on, LAPACK miscounts a workspace in 32 bits. `dgesdd`'s is the first.
constexpr int least_overflowing_size = 20724;

}  // namespace

const int least_considered_size =
    settings().verbose || settings().report ? 0
    : may_tile()
        ? std::min<int>(settings().min_size.value_or(least_candidate_size), least_overflowing_size)
        : least_overflowing_size;

Caller::Caller(Interception& its_call, Convention how, void* const* addresses,
               std::function<void()> hand_on)
    : BasicCaller(its_call, how, addresses, std::move(hand_on)),
      layout_(how.cblas ? next<Layout>() : Layout::column_major) {}

Array Caller::checked(const Operand& operand) {
    const Array array = operand.array(convention.integer(operand.stored.arguments[1]));
    const Index line = layout_ == Layout::row_major ? array.cols : array.rows;
    require(array.ld >= std::max<Index>(1, line), operand.stored.number + 1);
    return array;
}

bool Caller::report_bad_argument(int number, Info info) const {
    // CBLAS libraries, and those with other names, have their own ways to report it.
    if (convention.cblas || call.naming() != Naming::usual || xerbla_ == nullptr) return false;
    if (info.address != nullptr) convention.store(info.address, -number);
    std::string name = call.routine();
    for (char& letter : name) letter = char(std::toupper(letter));
    name.resize(6, ' ');
    xerbla_(name.c_str(), &number, name.size());
    return true;
}

// LAPACK would take the workspace for enough, and write beyond it.
bool Caller::refuse_overflow(Info info) const {
    const std::optional<int> number = workspaces.uncountable();
    if (!number) return false;
    std::fprintf(stderr, "inlay: error: %s needs more workspace than 32-bit integers can count\n",
                 call.routine());
    if (!report_bad_argument(*number, info)) convention.store(info.address, -*number);
    return true;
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
