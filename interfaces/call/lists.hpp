#pragma once
// A call's operands that are lists on the host, such as a factorization's pivots or its tau.

#include "algorithms/lu/row_pivots.hpp"
#include "interfaces/call/call.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// Checks a list, and cuts it to the part that the call uses. One rank reads it in the call's turn.
/// Several must agree on it first, so they wait now for the call that writes it.
template <class Routine, class P, class Entry>
void check_list(detail::Call& call, const Routine& routine, const P& parameter,
                std::span<Entry>& list) {
    const MatrixInfo a = call.arguments().front().info();
    const char* const entries = P::kind == Kind::pivots ? "" : "entries of ";
    if (parameter.length == Length::steps ||
        (parameter.length == Length::steps_or_none && !list.empty())) {
        require(std::ssize(list) >= a.steps(), "{}, so there must be {} {}{}, not {}", a, a.steps(),
                entries, parameter.name, list.size());
        list = list.first(a.steps());
    }
    require(list.empty() || detail::is_for_cores(gpu::locate(list.data())),
            "the {}{} must be in host memory", entries, parameter.name);
    const auto addresses = detail::AddressRange::of(list);
    if constexpr (!std::is_const_v<Entry>) {
        for (const detail::Argument& matrix : call.arguments()) {
            require(!addresses.overlaps(matrix.addresses()), "{} is written, and overlaps {}",
                    parameter.name, matrix.name);
        }
    } else if (call.ranks().size() > 1) {
        call.await_writes(addresses);
        if constexpr (P::kind == Kind::pivots) {
            call.declare(parameter.wording, list);
            if constexpr (requires { routine.check_pivots(); }) {
                routine.check_pivots();
            } else {
                rows_of_pivots(list, a.rows);
            }
        } else {
            call.declare(parameter.wording, std::as_bytes(list));
        }
    }
}

/// Gives a list its place in the order of calls. That ends the checks.
template <class Entry>
void use_list(detail::Call& call, std::span<Entry> list) {
    if (list.empty()) return;
    call.uses_by_address(detail::AddressRange::of(list),
                         std::is_const_v<Entry> ? Mode::read : Mode::write);
}

}  // namespace inlay::routines
