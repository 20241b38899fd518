#pragma once
// From a routine's description to a call.

#include "interfaces/call/lists.hpp"

namespace inlay::routines {

using detail::Argument;
using detail::Call;

template <std::size_t>
struct AnyMember {
    template <class T>
    operator T() const;  // NOLINT(google-explicit-constructor)
};

template <class Routine, std::size_t... Listed>
constexpr bool has_only_these_members(std::index_sequence<Listed...> /*parameters*/) {
    return !requires {
        Routine{AnyMember<Listed>{}..., AnyMember<0>{}};
    };
}

template <class Routine>
void declare_parameters(Call& call, const Routine& routine) {
    static_assert(has_only_these_members<Routine>(ParameterIndices<Routine>()),
                  "`parameters` must give each member's role");
    for_each_parameter(routine, [&]<class P, class T>(const P& parameter, const T& value) {
        if constexpr (P::kind == Kind::agreed) call.declare(parameter.wording, value);
        if constexpr (std::is_same_v<T, Math>) call.use_math(value);
        if constexpr (std::is_same_v<T, Precision>) {
            if (value == Precision::tf32) call.use_math(Math::tf32);
        }
    });
}

template <class Routine>
void note_unread_operands(Call& call, const Routine& routine) {
    if constexpr (requires { routine.unread(); }) {
        constexpr bool sets_all = !requires {
            routine.written_triangles();
        };
        const std::array<bool, Routine::operands.size()> unread = routine.unread();
        for (std::size_t i = 0; i < unread.size(); ++i) {
            if (unread[i]) call.leaves_unread(i, sets_all);
        }
    }
}

inline Call::Arguments arguments_for(std::span<const Role> roles,
                                     std::span<const detail::View> matrices) {
    Call::Arguments arguments;
    arguments.reserve(roles.size());
    for (std::size_t i = 0; i < roles.size(); ++i)
        arguments.push_back({roles[i].name, matrices[i], roles[i].mode, roles[i].type});
    return arguments;
}

template <class Routine>
std::optional<detail::Effort> effort_of(const Routine& routine, const auto&... shapes) {
    if constexpr (requires { Routine::needs_workers; }) return {};
    detail::Effort effort;
    if constexpr (requires { &Routine::flops; }) effort.flops = routine.flops(shapes...);
    for_each_parameter(routine, [&]<class P, class T>(const P& /*parameter*/, const T& member) {
        if constexpr (P::is_list) {
            effort.lists.push_back(detail::AddressRange::of(member));
            if (P::kind == Kind::pivots && !std::is_const_v<typename T::element_type>)
                effort.finds_pivots = true;
        }
    });
    return effort;
}

template <class T>
TiledMatrix<T> tiled_as_planned(Call& call, const Plan& plan, std::size_t operand) {
    Argument argument = call.arguments()[operand];
    const Tiling& tiling = plan.tilings.at(operand);
    if (tiling.of_transpose) argument.transpose();
    const TiledMatrix<T> matrix = call.tiled<T>(argument, tiling);
    return tiling.of_transpose ? matrix.transposed() : matrix;
}

template <class Result>
Future<Result> future_of(std::shared_ptr<Call> call, const std::shared_ptr<Result>& result) {
    return Future<Result>(std::move(call), [result] { return *result; });
}

template <class Routine, std::size_t... Operand>
Future<typename Routine::Result> prepare(Call& call, Routine routine,
                                         std::index_sequence<Operand...> /*operands*/) {
    using Result = Routine::Result;
    using Operands = decltype(Routine::operands);
    const Call::Arguments& arguments = call.arguments();
    declare_parameters(call, routine);
    routine.check(arguments[Operand].info()...);
    for_each_parameter(routine, [&]<class P>(const P& parameter, auto& member) {
        if constexpr (P::is_list) check_list(call, routine, parameter, member);
    });
    note_unread_operands(call, routine);
    const Plan plan =
        call.plan(effort_of(routine, arguments[Operand].shape()...), [&](const Target& target) {
            Plan its = routine.plan(target, arguments[Operand].info()...);
            if constexpr (requires { &Routine::flops; }) its.copies_parts = true;
            return its;
        });
    for_each_parameter(routine, [&]<class P>(const P& /*parameter*/, const auto& member) {
        if constexpr (P::is_list) use_list(call, member);
    });
    auto add_tasks = [routine, width = plan.width,
                      tiled =
                          std::tuple{tiled_as_planned<typename Operands::template Entry<Operand>>(
                              call, plan, Operand)...}](Graph& graph) {
        return submit(routine, graph, width, std::get<Operand>(tiled)...);
    };
    if constexpr (std::is_void_v<Result>) {
        return Future<>(call.start(std::move(add_tasks)));
    } else {
        const auto result = std::make_shared<Result>();
        auto add_for_result = [result, &call, add_tasks = std::move(add_tasks)](Graph& graph) {
            call.at_end([result, found = add_tasks(graph)] { *result = found(); });
        };
        return future_of(call.start(std::move(add_for_result)), result);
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
