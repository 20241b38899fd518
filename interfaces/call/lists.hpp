#pragma once
// The arrays on the host that go with a factorization: its pivots, or its tau.

#include "algorithms/lu/pivot_record.hpp"
#include "interfaces/call/call.hpp"
#include "runtime/base/error.hpp"

namespace inlay::detail {

template <class Entry>
void require_on_host(const char* name, std::span<Entry> list) {
    require(list.empty() || is_for_cores(gpu::locate(list.data())), "the {} must be in host memory",
            name);
}

template <class Entry>
void require_one_for_each_step(const char* name, std::span<Entry> list, const Argument& a) {
    const Index needed = std::min(a.view.rows, a.view.cols);
    require(std::ssize(list) >= needed, "{}, so there must be {} {}, not {}", a.described(), needed,
            name, list.size());
    require_on_host(name, list.first(needed));
}

/// The call's tasks write as much of the list as A's factorization has steps.
template <class Entry>
void write_list(Call& call, std::span<Entry> list, const Argument& a) {
    const auto steps = std::min<std::size_t>(list.size(), std::min(a.view.rows, a.view.cols));
    if (steps > 0) call.uses_by_address(AddressRange::of(list.first(steps)), Mode::write);
}

/// One rank reads it in the call's turn. Several must agree on it first, so they wait now for the
/// call that writes it, and then `check` it. It ends the checks.
template <class Entry>
void read_list(
    Call& call, const char* name, std::span<const Entry> list,
    const std::function<void()>& check = [] {}) {
    if (call.ranks().size() > 1) {
        call.await_writes(AddressRange::of(list));
        if constexpr (std::is_same_v<Entry, Index>) {
            call.declare(name, list);
        } else {
            call.declare(name, std::as_bytes(list));
        }
        check();
    }
    call.uses_by_address(AddressRange::of(list), Mode::read);
}

inline void read_pivots(Call& call, std::span<const Index> pivots, Index rows) {
    read_list(call, "the pivots", pivots, [&] { rows_of_pivots(pivots, rows); });
}

}  // namespace inlay::detail
