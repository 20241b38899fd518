#pragma once
// A routine is described once, by a struct whose members are its parameters other than matrices:
//
//   Result      what its future gives
//   name        as messages and the tools spell it
//   operands    its matrices' roles, in order
//   terms()     each member, as Agreed or PerRank
//   flops()     from the operands' shapes, in real operations; for the routines of list.hpp
//   check()     throws for operands that do not go together
//   tile()      says what memory it needs, and returns what `submit` takes, as a tuple
//   submit()    adds its tasks to a graph; with a Result, returns a function that gives it
//
// One that may set its output without reading it, as gemm does with a beta of 0, also has
//
//   ignores_output()   whether it does so
//
// docs/adding-a-routine.md goes through one. `submit` is in the header, because the simulator has
// graphs and no calls.

#include <array>
#include <tuple>

#include "inlay/matrix.hpp"
#include "inlay/runtime.hpp"
#include "runtime/data/tiled_matrix.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay::detail {
struct Argument;
class Call;
}  // namespace inlay::detail

namespace inlay::routines {

using detail::Argument;
using detail::Call;

struct Role {
    const char* name;
    Mode mode;
    const char* type;
};

template <class T>
constexpr Role input(const char* name) {
    return {name, Mode::read, detail::type_name<T>};
}
template <class T>
constexpr Role output(const char* name) {
    return {name, Mode::readwrite, detail::type_name<T>};
}

/// A parameter that all ranks of a collective call must give alike.
template <class T>
struct Agreed {
    Agreed(const char* its_name, const T& its_value) : name(its_name), value(its_value) {}
    const char* name;
    const T& value;
};
/// One that is each rank's own, such as an address or a function.
struct PerRank {
    explicit PerRank(const auto& /*value*/) {}
};

template <class Routine>
using Views = std::array<detail::View, Routine::operands.size()>;

/// Makes the call. Each routine's source file instantiates it, from start.hpp.
template <class Routine>
Future<typename Routine::Result> start(const Runtime& runtime, const Routine& routine,
                                       const Views<Routine>& matrices);

}  // namespace inlay::routines
