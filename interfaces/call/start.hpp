#pragma once
// From a routine's description to a call.

#include "inlay/routines.hpp"
#include "interfaces/call/description.hpp"
#include "interfaces/call/tiling.hpp"
#include "runtime/base/error.hpp"

#define INLAY_INSTANTIATE_START(...)                                               \
    template Future<__VA_ARGS__::Result> start(const Runtime&, const __VA_ARGS__&, \
                                               const Views<__VA_ARGS__>&);

namespace inlay::routines {

template <std::size_t>
struct AnyMember {
    template <class T>
    operator T() const;  // NOLINT(google-explicit-constructor)
};

template <class Routine, std::size_t... Term>
constexpr bool has_only_these_members(std::index_sequence<Term...> /*terms*/) {
    return !requires {
        Routine{AnyMember<Term>{}..., AnyMember<0>{}};
    };
}

template <class T>
void declare(Call& call, const Agreed<T>& term) {
    call.declare(term.name, term.value);
}
inline void declare(Call& /*call*/, PerRank /*term*/) {}

template <class Routine>
void declare_terms(Call& call, const Routine& routine) {
    static_assert(has_only_these_members<Routine>(
                      std::make_index_sequence<std::tuple_size_v<decltype(routine.terms())>>()),
                  "terms() must say of each member whether the ranks agree on it");
    std::apply([&](const auto&... terms) { (declare(call, terms), ...); }, routine.terms());
}

inline Call::Arguments arguments_for(std::span<const Role> roles,
                                     std::span<const detail::View> matrices) {
    Call::Arguments arguments;
    for (std::size_t i = 0; i < roles.size(); ++i)
        arguments.push_back({roles[i].name, matrices[i], roles[i].mode, roles[i].type});
    return arguments;
}

template <class Routine, std::size_t... Operand>
Future<typename Routine::Result> prepare(Call& call, const Routine& routine,
                                         std::index_sequence<Operand...> /*operands*/) {
    using Result = Routine::Result;
    declare_terms(call, routine);
    routine.check(call.arguments()[Operand]...);
    if constexpr (requires { routine.ignores_output(); }) {
        constexpr bool sets_all = !requires {
            routine.written_triangle();
        };
        for (const std::size_t i : {Operand...}) {
            if (Routine::operands[i].mode != Mode::read && routine.ignores_output())
                call.leaves_unread(i, sets_all);
        }
    }
    if constexpr (requires { &Routine::flops; }) {
        call.copies_parts();
        call.expects(routine.flops(call.arguments()[Operand].shape()...));
    }
    const auto tiled = routine.tile(call, call.arguments()[Operand]...);
    const auto submit = [routine, tiled](Graph& graph) {
        return std::apply([&](const auto&... parts) { return routine.submit(graph, parts...); },
                          tiled);
    };
    if constexpr (std::is_void_v<Result>) {
        return Future<>(call.start(submit));
    } else {
        const auto result = std::make_shared<Result>();
        const auto submit_for_result = [=, &call](Graph& graph) {
            call.at_end([result, found = submit(graph)] { *result = found(); });
        };
        return Future<Result>(call.start(submit_for_result), [result] { return *result; });
    }
}

/// For a form of the routine that has a name, or arguments, of its own.
template <class Routine>
Future<typename Routine::Result> start_as(const char* name, const Runtime& runtime,
                                          const Routine& routine, Call::Arguments arguments) {
    return Call::make(runtime, name, std::move(arguments), [&](Call& call) {
        return prepare(call, routine, std::make_index_sequence<Routine::operands.size()>());
    });
}

template <class Routine>
Future<typename Routine::Result> start(const Runtime& runtime, const Routine& routine,
                                       const Views<Routine>& matrices) {
    return start_as(Routine::name, runtime, routine, arguments_for(Routine::operands, matrices));
}

}  // namespace inlay::routines
