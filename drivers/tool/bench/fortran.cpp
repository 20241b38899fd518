#include "drivers/tool/bench/fortran.hpp"

#include <dlfcn.h>

#include <bit>

namespace inlay::bench {
namespace {

template <std::size_t>
using Address = const void*;

/// A routine ignores the arguments beyond its own. Its strings' lengths are the first of them.
void call_with(void* routine, std::vector<const void*> arguments) {
    constexpr std::size_t most = 24;
    arguments.resize(most, std::bit_cast<const void*>(std::size_t{1}));
    [&]<std::size_t... I>(std::index_sequence<I...>) {
        reinterpret_cast<void (*)(Address<I>...)>(routine)(arguments[I]...);
    }
    (std::make_index_sequence<most>());
}

}  // namespace

void FortranCall::add(const BlacsGrid::Matrix& matrix) {
    add(matrix.local.data());
    add(Index{1});
    add(Index{1});
    add(matrix.descriptor.data());
}

void FortranCall::make(const std::string& symbol, std::size_t entry_bytes, std::size_t real_bytes) {
    void* const routine = dlsym(RTLD_DEFAULT, symbol.c_str());
    require(routine != nullptr, "the peer {} is in none of the libraries that are linked", symbol);
    std::optional<Array<char>> work;
    int length = -1;
    if (has_work_) {
        std::array<double, 2> answer{};
        addresses_.insert(addresses_.end(), {answer.data(), &length, &info_});
        call_with(routine, addresses_);
        const double wanted = real_bytes == sizeof(float)
                                  ? std::bit_cast<std::array<float, 2>>(answer[0])[0]
                                  : answer[0];
        length = narrow(Index(wanted * (1 + 0x1p-22)) + 1);  // a float may have rounded it down
        addresses_.end()[-3] = work.emplace(Shape{Index(length * entry_bytes), 1}).data();
    }
    call_with(routine, addresses_);
    if (info_ != 0) fail(Fault::task, "{} gave info = {}", symbol, info_);
}

}  // namespace inlay::bench
