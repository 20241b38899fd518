#pragma once
// From a routine's description to a call on a batch. All that it needs beside the description is
//
//   run_on_items(routine, worker, matrices..., lists...)   its steps, on the Items of one task
//
// and, where the defaults do not fit,
//
//   needs_of_items(routine, matrices...)   its BatchNeeds, from the first items' Arguments. It may
//                                          throw for those that its steps cannot take.
//
// A description that has no `plan` takes batches alone.

#include "interfaces/batches/batch_work.hpp"
#include "interfaces/call/session.hpp"
#include "interfaces/memory/enumerators.hpp"
#include "runtime/base/float_mode.hpp"

namespace inlay::routines {

using codelets::BatchWorker;
using codelets::Items;
using detail::Argument;
using detail::BatchNeeds;

template <class Routine>
using Batches = std::array<detail::BatchView, Routine::operands.size()>;

template <class Routine, class = std::make_index_sequence<Routine::operands.size()>,
          class = ParameterIndices<Routine>>
struct BatchCall;

template <class Routine, std::size_t... Operand, std::size_t... Member>
struct BatchCall<Routine, std::index_sequence<Operand...>, std::index_sequence<Member...>> {
    static constexpr bool has_status = !std::is_void_v<typename Routine::Result>;
    static constexpr std::array<bool, sizeof...(Member)> is_list{
        std::get<Member>(Routine::parameters).is_list...};
    // A task also has the infos, a tally and a workspace.
    static_assert(sizeof...(Operand) + (is_list[Member] + ... + 3) <= Task::most_operands);

    /// Each list of `routine` is cut to one item's part.
    static detail::BatchPlan plan(const Engine& engine, Routine& routine,
                                  const Batches<Routine>& batches) {
        detail::BatchPlan plan(engine, Routine::operands, batches);
        for_each_parameter(routine, [&]<class P, class T>(const P& parameter, T& member) {
            if constexpr (P::is_list) {
                using Entry = T::element_type;
                member = member.first(plan.add_list(
                    engine, {parameter.name, member.data(), std::ssize(member), sizeof(Entry),
                             std::is_const_v<Entry> ? Mode::read : Mode::write, parameter.length}));
            } else if constexpr (P::kind == Kind::agreed) {
                require_enumerator(member);
            }
        });
        routine.check(plan.operands()[Operand].first.info()...);
        if constexpr (requires { routine.written_triangles(); })
            plan.limit_writing(routine.written_triangles());
        return plan;
    }

    static detail::BatchWork work(const Routine& routine, const detail::BatchPlan& plan) {
        static const std::string& task_name =
            *new std::string("batched_" + std::string(Routine::name));
        const auto& all = plan.operands();
        detail::BatchWork work{.task_name = task_name.c_str(),
                               .flops = routine.flops(all[Operand].first.shape()...),
                               .needs = {},
                               .has_status = has_status,
                               .run = std::bind_front(&run, routine)};
        if constexpr (requires { needs_of_items(routine, all[Operand].first...); })
            work.needs = needs_of_items(routine, all[Operand].first...);
        if constexpr (requires { routine.math; }) work.math = routine.math;
        if constexpr (requires { &Routine::plan; }) work.single = std::bind_front(&single, routine);
        return work;
    }

private:
    template <std::size_t Of, class T = decltype(Routine::operands)::template Entry<Of>>
    using Entry = std::conditional_t<Routine::operands[Of].mode == Mode::read, const T, T>;

    /// With the lists among the members from `Next` on still to come.
    template <std::size_t Next = 0, class... Found>
    static void run_with(const Routine& routine, const BatchWorker& on, const detail::RawItems* all,
                         const Found&... found) {
        if constexpr (Next == is_list.size()) {
            run_on_items(routine, on, found...);
        } else if constexpr (is_list[Next]) {
            using List =
                std::decay_t<decltype(routine.*std::get<Next>(Routine::parameters).member)>;
            run_with<Next + 1>(routine, on, all, found...,
                               all[sizeof...(Found)].template as<typename List::element_type>());
        } else {
            run_with<Next + 1>(routine, on, all, found...);
        }
    }
    static void run(const Routine& routine, const BatchWorker& on, const detail::RawItems* all) {
        run_with(routine, on, all, all[Operand].template as<Entry<Operand>>()...);
    }

    static std::function<Index()> single(Routine routine, const Runtime& runtime,
                                         std::span<const detail::View> views) {
        std::size_t next = sizeof...(Operand);
        for_each_parameter(routine, [&]<class P, class T>(const P& /*parameter*/, T& member) {
            if constexpr (P::is_list)
                member = {static_cast<T::pointer>(views[next++].data), member.size()};
        });
        return [future = std::make_shared<Future<typename Routine::Result>>(
                    start(runtime, routine, {views[Operand]...}))]() -> Index {
            if constexpr (has_status) {
                return future->get().info;
            } else {
                return future->get(), 0;
            }
        };
    }
};

/// The routine's lists are those of all items. They, and `info`, may be in any memory.
template <class Routine>
Future<BatchStatus> start_batch(const Runtime& runtime, Routine routine,
                                const Batches<Routine>& batches, std::span<Index> info = {}) {
    const RoundingScope no_traps(std::fegetround());
    const Engine& engine = detail::usable_session(runtime)->engine;
    try {
        detail::BatchPlan plan = BatchCall<Routine>::plan(engine, routine, batches);
        plan.add_info(engine, info);
        detail::BatchWork work = BatchCall<Routine>::work(routine, plan);
        if constexpr (requires { routine.unread(); }) {
            for (std::size_t operand = 0; operand < batches.size(); ++operand) {
                if (routine.unread()[operand]) plan.leave_unread(operand);
            }
        }
        return detail::start_batch(runtime, Routine::name, std::move(plan), std::move(work));
    } catch (...) {
        detail::rethrow_from_batch(Routine::name);
    }
}

}  // namespace inlay::routines
