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
    struct Workspace {
        std::size_t entry_bytes;
        bool of_integers = false;
        std::array<double, 2> answer{};
        int length = -1;
        std::optional<Array<char>> room{};
    };
    std::vector<Workspace> all;
    if (work_) {
        all.push_back({entry_bytes});
        if (work_->reals) all.push_back({real_bytes});
        if (work_->integers) all.push_back({sizeof(int), true});
        for (Workspace& one : all)
            addresses_.insert(addresses_.end(), {one.answer.data(), &one.length});
        for (const void* const array : work_->arrays) add(array);
        add(Info{});
        call_with(routine, addresses_);
    }
    for (Workspace& one : all) {
        const double wanted = one.of_integers ? std::bit_cast<std::array<int, 2>>(one.answer[0])[0]
                              : real_bytes == sizeof(float)
                                  ? std::bit_cast<std::array<float, 2>>(one.answer[0])[0]
                                  : one.answer[0];
        one.length = narrow(Index(wanted * (1 + 0x1p-22)) + 1 +
                            work_->spare);  // a float may have rounded it down
        *std::ranges::find(addresses_, one.answer.data()) =
            one.room.emplace(Shape{Index(one.length * one.entry_bytes), 1}).data();
    }
    call_with(routine, addresses_);
    if (info_ != 0) fail(Fault::task, "{} gave info = {}", symbol, info_);
}

}  // namespace inlay::bench
