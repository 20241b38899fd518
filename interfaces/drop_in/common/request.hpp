#pragma once
// What passes between a thin preloaded library and the backend, which it loads when it must.

#include <atomic>
#include <optional>
#include <span>

#include "interfaces/routines/list.hpp"
#include "runtime/base/settings.hpp"

namespace inlay::drop_in {

enum class Type { s, d, c, z };

/// Calls `visit` with a value of that type.
template <class Visit>
auto with_type(Type type, Visit visit) {
    if (type == Type::s) return visit(float{});
    if (type == Type::d) return visit(double{});
    if (type == Type::c) return visit(std::complex<float>{});
    return visit(std::complex<double>{});
}

constexpr Type type_named(std::string_view name) {
    using detail::type_name;
    return name == type_name<float>                 ? Type::s
           : name == type_name<double>              ? Type::d
           : name == type_name<std::complex<float>> ? Type::c
                                                    : Type::z;
}

template <class Routine>
constexpr Type type_of = type_named(Routine::operands.front().type);

/// A matrix as it is stored. The routine uses op of it.
struct Array {
    void* data = nullptr;
    Index rows = 0;
    Index cols = 0;
    Index ld = 1;
    Op op = Op::none;
    std::optional<BlockCyclic> spread{};

    /// Of op of it.
    [[nodiscard]] Shape shape() const {
        return op == Op::none ? Shape{rows, cols} : Shape{cols, rows};
    }
};

template <class Routine>
using Arrays = std::array<Array, Routine::operands.size()>;

/// How quick like calls have been.
struct BestTime {
    void note(double seconds_per_flop) {
        if (seconds_per_flop < per_flop) per_flop = seconds_per_flop;
        ++calls;
    }
    std::atomic<long> calls = 0;
    std::atomic<double> per_flop = HUGE_VAL;
};
struct CallTimes {
    BestTime handed_on;
    BestTime tiled;
};

struct Outcome {
    Index info = 0;
    Index found = 0;  ///< How many eigenvalues, or the rank.
    double rcond = NAN;
};

/// One call of a routine of interfaces/routines/list.hpp. It refers to what it was made from.
struct Request {
    template <class Routine>
    Request(const Routine& routine, const Arrays<Routine>& arrays)
        : name(Routine::name),
          type(type_of<Routine>),
          description(&routine),
          roles(Routine::operands),
          operands(arrays),
          flops(std::apply([&](const auto&... each) { return routine.flops(each.shape()...); },
                           arrays)),
          factors(!std::is_void_v<typename Routine::Result>) {}

    const char* name;
    Type type;
    const void* description;
    std::span<const routines::Role> roles;
    std::span<const Array> operands;
    double flops;
    bool factors;  ///< It goes column by column, and has an `info` to give.
    Layout layout = Layout::column_major;
    std::optional<int> communicator;  ///< Of the grid, in row order, for distributed arrays.
    int ranks = 1;
    Outcome outcome;
    CallTimes* times = nullptr;  ///< Where the backend wants this call's time.
};

/// The `info` of a call whose task graph failed.
constexpr int failed_info = -1000;

struct Backend {
    /// Whether this thread is running Inlay's own code, or a StarPU task.
    bool (*is_inside)();
    /// False if nothing was written, and the call is the next library's. Collective for a
    /// request with a communicator, with the same answer on all ranks.
    bool (*run)(const Settings&, Request&);
    /// Between these, no thread of Inlay's is starting the runtime or inside BLAS.
    void (*before_fork)();
    void (*after_fork)(bool in_child);
    /// Waits for a runtime that is starting, and for calls on GPUs. Neither begins afterwards.
    void (*before_exit)();
};

}  // namespace inlay::drop_in
