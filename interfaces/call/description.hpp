#pragma once
// A routine is described once, by a struct whose members are its parameters other than matrices:
//
//   Result      what its future gives
//   name        as messages and the tools spell it
//   operands    its matrices' roles, in order
//   parameters  each member's name and role, in order
//   flops()     from the matrices' shapes, in real operations; for the routines of list.hpp
//   check()     throws for matrices that do not go together
//   plan()      their tiles, and the memory that it needs
//   submit()    adds its tasks to a graph; with a Result, returns a function that gives it. After
//               the matrices, it may take the plan's width.
//
// One that may leave a matrix unread, as gemm does where alpha or beta is 0, also has
//
//   unread()    for each matrix, whether it does so
//
// One that reads pivots which are not just rows of its first matrix has
//
//   check_pivots()  throws for those that it cannot use
//
// docs/adding-a-routine.md goes through one. A description knows nothing of calls, so the simulator
// reads it too.

#include <array>
#include <tuple>

#include "algorithms/common/plan.hpp"
#include "inlay/routines.hpp"

namespace inlay::routines {

struct Role {
    const char* name;
    Mode mode;
    const char* type;
};
template <class T>
struct RoleOf : Role {};

template <class T>
constexpr RoleOf<T> input(const char* name) {
    return {{name, Mode::read, detail::type_name<T>}};
}
template <class T>
constexpr RoleOf<T> output(const char* name) {
    return {{name, Mode::readwrite, detail::type_name<T>}};
}

/// An array of roles that also knows the matrices' types.
template <class... Types>
struct Roles : std::array<Role, sizeof...(Types)> {
    constexpr explicit Roles(RoleOf<Types>... roles)
        : std::array<Role, sizeof...(Types)>{roles...} {}
    template <std::size_t Operand>
    using Entry = std::tuple_element_t<Operand, std::tuple<Types...>>;
};

/// For each output in turn, the triangle to which its writing is limited, if any.
using WrittenTriangles = std::array<std::optional<Triangle>, 3>;

/// What a member of a description is. The last two are lists: spans of host memory, of which every
/// rank has all. A call writes a list unless its entries are const.
enum class Kind {
    agreed,    ///< A value that all ranks of a collective call must give alike.
    per_rank,  ///< One that is each rank's own, such as a function.
    pivots,    ///< Rows of the first matrix, counted from 1.
    vector,    ///< Real or complex numbers, such as QR's tau.
};

/// A list's, where `steps` is the shorter side of the first matrix. A longer list is cut to that.
enum class Length { steps, steps_or_none, any };

template <Kind Is, class Routine, class T>
struct Parameter {
    static constexpr Kind kind = Is;
    static constexpr bool is_list = Is == Kind::pivots || Is == Kind::vector;

    const char* name;  ///< The member's own.
    T Routine::*member;
    const char* wording = name;  ///< In messages.
    Length length = Length::any;
};

template <class Routine, class T>
constexpr Parameter<Kind::agreed, Routine, T> agreed(const char* name, T Routine::*member,
                                                     const char* wording = nullptr) {
    return {name, member, wording != nullptr ? wording : name};
}
template <class Routine, class T>
constexpr Parameter<Kind::per_rank, Routine, T> per_rank(const char* name, T Routine::*member) {
    return {name, member};
}
template <class Routine, class T>
constexpr Parameter<Kind::pivots, Routine, T> pivot_list(T Routine::*member,
                                                         Length length = Length::steps) {
    return {"pivots", member, "the pivots", length};
}
template <class Routine, class T>
constexpr Parameter<Kind::vector, Routine, T> vector(const char* name, T Routine::*member,
                                                     Length length = Length::steps) {
    return {name, member, name, length};
}

template <class Routine>
using ParameterIndices = std::make_index_sequence<std::tuple_size_v<decltype(Routine::parameters)>>;

/// Calls `visit(parameter, member)` for each member, in order. std::apply is slow to compile.
template <class Routine, class Visit>
void for_each_parameter(Routine& routine, Visit visit) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
        constexpr const auto& all = Routine::parameters;
        (visit(std::get<I>(all), routine.*std::get<I>(all).member), ...);
    }
    (ParameterIndices<Routine>());
}

/// The description whose members have these values.
template <class Routine>
Routine described(const auto&... values) {
    Routine routine{};
    [&]<std::size_t... I>(std::index_sequence<I...>) {
        ((routine.*std::get<I>(Routine::parameters).member = values), ...);
    }
    (ParameterIndices<Routine>());
    return routine;
}

/// Calls `visit(member)` for each of this kind.
template <Kind Wanted, class Routine, class Visit>
void for_each_member(Routine& routine, Visit visit) {
    for_each_parameter(routine, [&]<class P>(const P& /*parameter*/, auto& member) {
        if constexpr (P::kind == Wanted) visit(member);
    });
}

template <class Routine, class... Matrices>
auto submit(const Routine& routine, Graph& graph, PanelWidth width, const Matrices&... matrices) {
    if constexpr (requires { routine.submit(graph, matrices..., width); }) {
        return routine.submit(graph, matrices..., width);
    } else {
        return routine.submit(graph, matrices...);
    }
}

inline void require_square(const MatrixInfo& a) {
    require(a.rows == a.cols, "{}, and must be square", a);
}

inline void require_system(const MatrixInfo& a, const MatrixInfo& b, Side side = Side::left) {
    require_square(a);
    require(a.rows == (side == Side::left ? b.rows : b.cols),
            "{} and {}: they do not make a system", a, b);
}

inline void require_product(const MatrixInfo& c, Shape product) {
    require(c.shape() == product, "{}, and the product is {} x {}", c, product.rows, product.cols);
}

inline void require_broadcast(const MatrixInfo& from, const MatrixInfo& to) {
    const auto fits = [](Index extent, Index wanted) { return extent == wanted || extent == 1; };
    require(fits(from.rows, to.rows) && fits(from.cols, to.cols),
            "{} and {}: the first does not broadcast to the second", from, to);
}

template <class Routine>
using Views = std::array<detail::View, Routine::operands.size()>;

/// Makes the call. It is defined in start.hpp, and list.cpp instantiates it.
template <class Routine>
Future<typename Routine::Result> start(const Runtime& runtime, const Routine& routine,
                                       const Views<Routine>& matrices);

}  // namespace inlay::routines
